// Starts Pyodide for the kernel, and spares it two slow things.
import { loadPyodide as load } from "./pyodide.mjs";

export const PRELUDE = `
import sys, types
# Each look into the student's folder is a round trip to the page. So it comes last, and not at all during the start.
sys.path.append(sys.path.pop(sys.path.index("")))
sys.path_importer_cache["/drive"] = None
# IPython's terminal is of no use here, and would load 170 modules.
sys.modules["IPython.terminal.embed"] = terminal = types.ModuleType("IPython.terminal.embed")
terminal.embed = None
`;

export async function loadPyodide(options) {
  // A cached list would not fit the wheels of a newer site.
  const lock = await fetch(new URL("pyodide-lock.json", import.meta.url), { cache: "no-cache" });
  const pyodide = await load({ ...options, lockFileContents: await lock.text(), packageBaseUrl: options.indexURL });
  pyodide.runPython(PRELUDE);
  return pyodide;
}
