from .errors import Cancelled as Cancelled
from .errors import InputError as InputError
from .events import Events as Events
from .progress import Progress as Progress
from .signals import Band as Band
from .signals import Channel as Channel
from .signals import Record as Record
from .version import __version__ as __version__
