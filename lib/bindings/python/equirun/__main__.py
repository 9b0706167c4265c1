"""`python -m equirun` runs the command, as where pip's folder of scripts is not on the PATH."""

import _equirun_launcher

_equirun_launcher.main()
