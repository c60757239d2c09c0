"""`python -m zxrepl.manual`, from the top of the repository, rewrites every generated file."""

import sys
from pathlib import Path

from zxrepl.manual.files import generated_files

if not Path("zxrepl", "manual").is_dir():
    sys.exit("Run this from the top of zxrepl's repository.")
for name, text in generated_files().items():
    path = Path(name)
    if not path.exists() or path.read_text("utf-8") != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
        print(f"wrote {name}")
