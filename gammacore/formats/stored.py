"""Arrays that lie unpacked in a file, and stay there."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class StoredArray:
    """It is mapped only while a part is copied. A lasting map would crash if the file shrank."""

    path: Path
    offset: int
    shape: tuple[int, ...]
    order: Literal["C", "F"]
    dtype: np.dtype[Any]

    def __getitem__(self, index: Any) -> NDArray[Any]:
        return np.array(np.memmap(self.path, self.dtype, "r", self.offset, self.shape, self.order)[index])
