"""A minimal Debian 12, with nothing of ours, in which to follow the manual as a stranger would."""

import os
import shutil
import subprocess
from pathlib import Path

USER = "stranger"
HOME = f"/home/{USER}"
# The mounts and the processes end with the command, so that removing the root can harm nothing of the host's.
ENTER = """set -e
root=$1 caches=$2
shift 2
mount --rbind /dev "$root/dev"
mount --rbind /sys "$root/sys"
mount -t proc proc "$root/proc"
mount --bind "$caches/apt" "$root/var/cache/apt/archives"
mount --bind "$caches/user" "$root/var/cache/shared"
exec chroot "$root" "$@"
"""
# The root reaches the package registries as the host does.
NETWORK_FILES = ("/etc/resolv.conf", "/etc/hosts", "/etc/pip.conf")
NETWORK_VARIABLES = ("http_proxy", "https_proxy", "no_proxy", "PIP_INDEX_URL", "PIP_DEFAULT_TIMEOUT")


def why_impossible():
    """Empty if roots can be made here."""
    if os.geteuid() != 0 or shutil.which("debootstrap") is None:
        return "a fresh Debian root needs debootstrap, and a run as root"
    probe = subprocess.run(["unshare", "--mount", "--pid", "--fork", "--mount-proc", "true"], capture_output=True)
    return "a fresh Debian root needs the right to mount" if probe.returncode != 0 else ""


class DebianRoot:
    """It has sudo, and a user who is not root. `caches` keeps downloads, and a folder for that user, between roots."""

    def __init__(self, path, caches):
        self.path, self.caches = Path(path), Path(caches)
        self.home = self.path / HOME[1:]

    def bootstrap(self):
        for name in ("apt", "user"):
            (self.caches / name).mkdir(parents=True, exist_ok=True)
        (self.caches / "user").chmod(0o777)
        options = ["--variant=minbase", "--include=sudo", f"--cache-dir={self.caches / 'apt'}"]
        subprocess.run(["debootstrap", *options, "bookworm", self.path], check=True, stdout=subprocess.DEVNULL)
        for name in filter(os.path.exists, NETWORK_FILES):
            shutil.copy(name, self.path / name[1:])
        shutil.copy(os.environ.get("PIP_CERT", "/etc/ssl/certs/ca-certificates.crt"), self.path / "etc/host.crt")
        (self.path / "var/cache/shared").mkdir()
        (self.path / "etc/sudoers.d/user").write_text(
            f'Defaults env_keep += "DEBIAN_FRONTEND http_proxy https_proxy no_proxy"\n{USER} ALL=NOPASSWD: ALL\n'
        )
        # Someone at a terminal would answer yes. Nothing here need survive a power cut.
        (self.path / "etc/apt/apt.conf.d/90yes").write_text('APT::Get::Assume-Yes "true";\n')
        (self.path / "etc/dpkg/dpkg.cfg.d/fast").write_text("force-unsafe-io\n")
        subprocess.run(["chroot", self.path, "useradd", "--create-home", USER], check=True)
        return self

    def copy(self, path):
        subprocess.run(["cp", "--archive", self.path, path], check=True)
        return DebianRoot(path, self.caches)

    def give(self, source, name):
        """Copies a file or a folder into the user's home."""
        subprocess.run(["cp", "--recursive", source, self.home / name], check=True)
        subprocess.run(["chown", "--recursive", f"--reference={self.home}", self.home / name], check=True)

    def command(self, script, env):
        """What runs `script` in the user's home. Its environment has little more than `env`."""
        env = {name: os.environ[name] for name in NETWORK_VARIABLES if name in os.environ} | env
        env |= {"HOME": HOME, "PATH": "/usr/bin:/bin", "DEBIAN_FRONTEND": "noninteractive"}
        env |= {"PIP_CERT": "/etc/host.crt", "PIP_CACHE_DIR": "/var/cache/shared/pip"}
        namespaces = ["unshare", "--mount", "--pid", "--kill-child", "sh", "-c", ENTER, "sh", self.path, self.caches]
        as_user = ["setpriv", f"--reuid={USER}", f"--regid={USER}", "--init-groups", "env", "-i", f"--chdir={HOME}"]
        return [*namespaces, *as_user, *(f"{name}={value}" for name, value in env.items()), "bash", "-ec", script]
