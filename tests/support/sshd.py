"""A real sshd on loopback, with keys and settings of its own. It reads nothing of the user's or the system's."""

import getpass
import os
import shlex
import shutil
import socket
import subprocess
import threading
from contextlib import suppress

from tests.support.builders import GIT, Repo, write
from tests.support.needs import has

SSHD = shutil.which("sshd", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")


def lacking():
    """What must be provided before sshd can run here, if anything."""
    if not (has("a POSIX shell") and SSHD and shutil.which("ssh") and shutil.which("ssh-keygen")):
        return "sshd, ssh and ssh-keygen"
    if os.geteuid() == 0 and not os.path.isdir("/run/sshd"):
        return "the folder /run/sshd, to run sshd as root"
    return None


class Sshd:
    """Starts an sshd for each connection, as inetd would, so the port is never guessed and nothing is waited for."""

    def __init__(self, root):
        self.root = write(root, {"banner": "", "refusal": "", "home/.keep": ""})
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._processes = []
        self.port = self._listener.getsockname()[1]
        self.url = f"ssh://{getpass.getuser()}@127.0.0.1:{self.port}{root}/"
        self.key = self.new_key("user")
        self.trust(self.new_key("host"))
        serve = f"""
            if [ -s {root}/refusal ]; then cat {root}/refusal >&2; exit 1; fi
            exec {GIT} shell -c "$SSH_ORIGINAL_COMMAND"
        """
        config = f"""
            HostKey {root}/host
            AuthorizedKeysFile {self.key}.pub
            AuthenticationMethods publickey
            StrictModes no
            PermitUserRC no
            DisableForwarding yes
            Banner {root}/banner
            AcceptEnv GIT_PROTOCOL
            SetEnv HOME={root}/home GIT_CONFIG_NOSYSTEM=1
            ForceCommand /bin/sh {root}/serve
        """
        write(root, {"serve": serve, "config": config})
        self._thread = threading.Thread(target=self._accept, daemon=True)
        self._thread.start()

    def new_key(self, name, passphrase=""):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", passphrase, "-f", self.root / name], check=True)
        return self.root / name

    def trust(self, key):
        """Have clients expect this key of the host."""
        write(self.root, {"known_hosts": f"[127.0.0.1]:{self.port} {key.with_suffix('.pub').read_text()}"})

    def command(self, key=None):
        """What git runs in place of ssh. ssh finds the real home whatever HOME says, so every file is named."""
        options = [f"UserKnownHostsFile={self.root}/known_hosts", "GlobalKnownHostsFile=none", "IdentitiesOnly=yes"]
        words = ["ssh", "-F", "none", "-i", str(key or self.key)]
        return shlex.join(words + [f"-o{option}" for option in options])

    def repo(self, name, files):
        repo = Repo(self.root / f"{name}.git", f"{self.url}{name}.git")
        repo.commit(files)
        return repo

    def greet(self, text):
        write(self.root, {"banner": text})

    def refuse(self, text):
        """Let the key in, and then say this in place of serving git."""
        write(self.root, {"refusal": text})

    def stop(self):
        if self._thread.is_alive():
            self._listener.shutdown(socket.SHUT_RDWR)
            self._thread.join()
        self._listener.close()
        for process in self._processes:
            process.kill()
            process.wait()

    def _accept(self):
        command = [SSHD, "-i", "-f", self.root / "config", "-E", self.root / "log"]
        with suppress(OSError):
            while True:
                with self._listener.accept()[0] as connection:
                    self._processes.append(subprocess.Popen(command, stdin=connection, stdout=connection))
