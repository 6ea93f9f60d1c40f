# Sourced by the other scripts. `prepare [EXTRAS]` leaves a ready environment in $root/.venv.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

# Install those of the named Debian packages that are missing, or else print the line that would.
need_debian() {
    command -v dpkg-query >/dev/null || return 0
    local installed name missing=() become_root=()
    # Newer releases rename some libraries (libglib2.0-0t64), which then provide the old name.
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides} \n' | grep '^installed' | tr , ' ')
    for name in "$@"; do
        [[ $installed == *" $name "* ]] || missing+=("$name")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    if [ "$(id -u)" != 0 ]; then
        if ! sudo -n true 2>/dev/null; then
            echo "Some system packages are missing. Run this line, then try again:" >&2
            echo "    sudo apt-get update && sudo apt-get install -y ${missing[*]}" >&2
            exit 1
        fi
        become_root=(sudo)
    fi
    "${become_root[@]}" apt-get update -qq
    "${become_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

prepare() {
    local extras=${1:-} stamp wanted
    need_debian $(cat "$root/packaging/debian-libraries.txt")
    if [ ! -x "$venv/bin/pip" ]; then
        if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
            echo "GammaScope needs Python 3.11 or later as python3." >&2
            exit 1
        fi
        python3 -c 'import ensurepip' 2>/dev/null || need_debian python3-venv
        python3 -m venv --clear "$venv"
    fi
    stamp=$venv/installed-${extras:-application}
    wanted="$root $(cat "$root/pyproject.toml" "$root/constraints.txt" | cksum)"
    if [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ]; then
        echo "Installing GammaScope's libraries into $venv ..." >&2
        "$venv/bin/pip" install --quiet --constraint "$root/constraints.txt" --editable "$root${extras:+[$extras]}"
        echo "$wanted" >"$stamp"
    fi
}
