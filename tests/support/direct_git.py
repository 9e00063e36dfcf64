"""Lets git reach the test server's repositories without HTTPS, which is most of the cost of a fetch.

Git runs a program named git-remote-https for each https:// address. The one here starts `git upload-pack` on the
repository's folder, so skillpm, and git's own settings, still see the address. It hands over to the real program
unless the repository exists, the environment is the plain one, and the server has linked its root to ROUTES/PORT.
"""

import shlex
import subprocess
from pathlib import Path

LOG = "direct-git.log"
"""In the server's root: the address of each repository that was reached in this way."""

_HELPER = """#!/bin/sh
root={routes}/${{https_proxy#http://127.0.0.1:}}
address=${{2#https://}}
address=${{address%.git}}.git
settings=$GIT_CONFIG_COUNT$GIT_CONFIG_GLOBAL$GIT_CONFIG_SYSTEM$GIT_TRACE_CURL$XDG_CONFIG_HOME
if [ ! -d "$root/$address" ] || [ -n "$settings" ] || [ -e "$HOME/.gitconfig" ] || [ -e "$HOME/.config/git" ] ||
    [ "$GIT_SSL_CAINFO" != {authority} ] || [ "$no_proxy" != 127.0.0.1,localhost ]; then
    exec {programs}/git-remote-https "$@"
fi
echo "$address/" >>"$root/{log}"
read -r _ && printf 'connect\\n\\n'
read -r _ service && [ "$service" = git-upload-pack ] && echo || exit 1
unset GIT_DIR GIT_CONFIG_PARAMETERS
GIT_PROTOCOL=version=2 exec {programs}/git -c pack.threads=1 upload-pack "$root/$address"
"""


def programs_folder(authority):
    return authority.parent / "git-core"


def routes_folder(authority):
    return authority.parent / "routes"


def install(git, authority):
    """Make a folder for GIT_EXEC_PATH, with the helper and links to the rest of git's programs."""
    real = Path(subprocess.check_output([git, "--exec-path"], text=True).strip())
    folder, routes = programs_folder(authority), routes_folder(authority)
    folder.mkdir()
    routes.mkdir()
    helper = folder / "git-remote-https"
    for program in real.iterdir():
        if program.name != helper.name:
            (folder / program.name).symlink_to(program)
    paths = {"programs": real, "routes": routes, "authority": authority}
    helper.write_text(_HELPER.format(log=LOG, **{name: shlex.quote(str(path)) for name, path in paths.items()}))
    helper.chmod(0o755)
