// Starts Pyodide for the kernel.
import { loadPyodide as load } from "./pyodide.mjs";

export async function loadPyodide(options) {
  // A cached list would not fit the wheels of a newer site.
  const lock = await fetch(new URL("pyodide-lock.json", import.meta.url), { cache: "no-cache" });
  const pyodide = await load({ ...options, lockFileContents: await lock.text(), packageBaseUrl: options.indexURL });
  // The student's folder comes last, since each look into it is a round trip to the page.
  pyodide.runPython("import sys; sys.path.append(sys.path.pop(sys.path.index('')))");
  return pyodide;
}
