"""usage: python -m clutil (SCRIPT | -m MODULE) [ARGUMENT...]

Runs a program after clutil.install(), so that its large linear algebra goes to the devices."""

import os
import runpy
import sys

from . import install


def main() -> None:
    match sys.argv[1:]:
        case ["-m", module, *_]:
            del sys.argv[:2]
            install()
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case [script, *_] if not script.startswith("-"):
            if not os.path.exists(script):
                sys.exit(f"clutil: cannot find {script}")
            del sys.argv[0]
            if not getattr(sys.flags, "safe_path", False) and not sys.flags.isolated:
                sys.path[0] = os.path.dirname(os.path.realpath(script))
            install()
            runpy.run_path(script, run_name="__main__")
        case ["-h" | "--help"]:
            print(__doc__)
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
