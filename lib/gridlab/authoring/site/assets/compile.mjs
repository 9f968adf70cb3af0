// Run by node, beside Pyodide and the wheels. Starts the kernel, and writes the bytecode of each module that it loads.
import { PRELUDE } from "./load.mjs";
import { loadPyodide } from "./pyodide.mjs";

process.on("uncaughtException", (error) => (console.error(error.message), process.exit(1)));
const pyodide = await loadPyodide();
pyodide.mountNodeFS("/build", process.cwd());
pyodide.runPython(PRELUDE);
pyodide.runPython(`
import importlib.util, pathlib, py_compile, site, sys, zipfile

packages = site.getsitepackages()[0]
for wheel in pathlib.Path("/build").glob("*.whl"):
    zipfile.ZipFile(wheel).extractall(packages)
importlib.invalidate_caches()

import gridlab_site, ipykernel, ipywidgets, labkit.explore.panel, labkit.pictures, pyodide_kernel

pyodide_kernel.ipython_shell.run_cell("1 / 0")  # A traceback loads more.
for module in [*sys.modules.values()]:
    spec = vars(module).get("__spec__") if hasattr(module, "__dict__") else None
    if spec and str(spec.origin).endswith(".py"):
        if spec.origin.startswith(packages):  # %pip may replace the source.
            target = importlib.util.cache_from_source(spec.origin).replace(packages, "/build/packages")
            mode = py_compile.PycInvalidationMode.CHECKED_HASH
        else:
            target = f"/build/stdlib/{spec.origin.partition('.zip/')[2]}c"
            mode = py_compile.PycInvalidationMode.UNCHECKED_HASH
        (source := pathlib.Path("/tmp/source.py")).write_bytes(spec.loader.get_data(spec.origin))
        py_compile.compile(source, target, spec.origin, True, invalidation_mode=mode)
`);
process.exit(0);
