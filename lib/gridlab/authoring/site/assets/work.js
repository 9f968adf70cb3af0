// Keeps a student's work: saves every change, and adds the bar with Download and Upload. A JupyterLab extension.
(() => {
  const SAVE_AFTER = 400; // Milliseconds.
  const config = JSON.parse(document.getElementById("jupyter-config-data").textContent);
  const merging = import(new URL("update.js", document.currentScript.src));
  const textOf = (cell) => [cell.source].flat().join("");
  const gradeId = (cell) => cell.metadata?.nbgrader?.grade_id;
  const isAnswer = (cell) => cell.metadata?.nbgrader?.solution;
  const releaseOf = (notebook) => notebook.metadata.gridlab?.release;
  const published = (path) => `${config.baseUrl}files/${path.split("/").map(encodeURIComponent).join("/")}`;

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  // JupyterLite would decode a data file and encode it anew, which changes its bytes: 1.0 in JSON becomes 1.
  function serveDataUnchanged(contents) {
    const get = contents.get.bind(contents);
    contents.get = async (path, options) => {
      if (options?.content && !options.format && !options.type) {
        const file = await get(path, { content: false });
        if (file.type === "file" && Date.parse(file.last_modified) === config.gridlabPublishedAt * 1000) {
          const response = await fetch(published(file.path), { cache: "no-cache" });
          if (!response.ok) throw new Error(`${file.path} could not be fetched.`);
          const reader = new FileReader();
          reader.readAsDataURL(await response.blob());
          await new Promise((done) => (reader.onloadend = done));
          return { ...file, format: "base64", content: reader.result.split(",")[1] ?? "" };
        }
      }
      return get(path, options);
    };
  }

  function keepWork(app, context) {
    const { contents } = app.serviceManager;
    const name = () => context.path.split("/").pop();
    const current = () => context.model.toJSON();
    const state = element("span", { className: "gridlab-state" });
    const notices = element("div", { role: "status" });
    const cells = () => JSON.stringify(current().cells);
    let savedCells = cells();
    let waiting = null;
    let saving = Promise.resolve();
    let release = null;

    function tell(topic, ...words) {
      notices.querySelector(`[data-topic=${topic}]`)?.remove();
      if (words.length) notices.appendChild(element("p", {}, ...words)).dataset.topic = topic;
    }

    function settle() {
      clearTimeout(waiting);
      [waiting, savedCells] = [null, cells()];
    }

    // A starting kernel changes the metadata. That is no work, and must not hide a later release.
    function saveIfWorkedOn() {
      if (cells() !== savedCells) return save();
      settle();
      context.model.dirty = false;
    }

    function save() {
      settle();
      saving = saving.then(() => context.save()).then(
        () => {
          if (waiting) context.model.dirty = true;
          else state.textContent = "Saved in this browser only.";
        },
        () => {
          savedCells = null;
          state.textContent = "Not saved. Download your work now.";
        },
      );
      return saving;
    }

    // Another tab may have saved since this one did.
    async function catchUp() {
      if (waiting || context.model.dirty) return;
      await saving;
      const stored = await contents.get(context.path, { content: false });
      if (waiting || stored.last_modified === context.contentsModel.last_modified) return;
      await context.revert();
      settle();
      state.textContent = "Saved in this browser only.";
    }

    function download() {
      const notebook = current();
      notebook.metadata.kernelspec = { name: "python3", display_name: "Python 3", language: "python" };
      const file = new Blob([JSON.stringify(notebook, null, 1)], { type: "application/x-ipynb+json" });
      element("a", { href: URL.createObjectURL(file), download: name() }).click();
      tell("news", `${name()} is in your downloads. Hand in that file, or Upload it on another computer.`);
    }

    async function replaceWith(notebook, news) {
      const old = current();
      const time = new Date().toLocaleString("sv").replaceAll(":", ".");
      const folder = context.path.split("/").slice(0, -1).join("/");
      const copies = [folder, "earlier copies"].filter(Boolean).join("/");
      const copy = `${copies}/${time} ${name()}`;
      await contents.get(copies, { content: false }).catch(async () => {
        const made = await contents.newUntitled({ path: folder, type: "directory" });
        await contents.rename(made.path, copies);
      });
      await contents.save(copy, { type: "notebook", format: "json", content: old });
      context.model.fromJSON({ ...notebook, metadata: { ...notebook.metadata, kernelspec: old.metadata.kernelspec } });
      await save();
      const link = element("a", { href: `?path=${encodeURIComponent(copy)}`, target: "_blank" }, "a copy");
      tell("news", `${news} What was here before is kept in `, link, ".");
      offerUpdate();
    }

    async function upload(file) {
      const notebook = await file.text().then(JSON.parse).catch(() => null);
      const isCell = (cell) => typeof cell?.cell_type === "string" && cell.source != null && cell.metadata;
      if (notebook?.nbformat !== 4 || !Array.isArray(notebook.cells) || !notebook.cells.every(isCell)) {
        return tell("news", `${file.name} is not a notebook. Choose the .ipynb file that you downloaded.`);
      }
      const [theirs, ours] = [notebook, current()].map(({ cells }) => cells.filter(isAnswer).map(gradeId));
      if (theirs.length && ours.length && !theirs.some((id) => ours.includes(id))) {
        return tell("news", `${file.name} belongs to another lab. Open that lab, and upload it there.`);
      }
      notebook.cells = notebook.cells.filter((cell) => !textOf(cell).includes(`\n${config.gridlabStandaloneMark}`));
      await replaceWith(notebook, `${file.name} is open.`);
    }

    async function update() {
      const { notebook, clashes } = (await merging).updated(release, current());
      const both = clashes ? " Where your version of a cell differs from the new one, yours stands above it." : "";
      await replaceWith(notebook, `The lab is up to date, with all that you wrote.${both}`);
    }

    function offerUpdate() {
      const mine = releaseOf(current());
      if (!release || !mine) return tell("update");
      if (mine === releaseOf(release)) {
        context.model.setMetadata("gridlab", release.metadata.gridlab); // An older stamp gains its hashes.
        return tell("update");
      }
      const button = element("button", { onclick: update }, "Update, keeping my answers");
      tell("update", "Your instructor has changed this lab since you started. ", button);
    }

    const chooser = element("input", { type: "file", accept: ".ipynb", hidden: true });
    chooser.onchange = () => upload(chooser.files[0]).finally(() => (chooser.value = ""));
    const bar = element(
      "div",
      { className: "gridlab-bar" },
      element("a", { href: `${config.baseUrl}index.html` }, "All labs"),
      element("a", { href: `${config.baseUrl}tree/index.html`, target: "_blank" }, "Files"),
      state,
      element("button", { onclick: download, title: "To hand in, or to take to another computer" }, "Download"),
      element("button", { onclick: () => chooser.click(), title: "Go on with a downloaded notebook" }, "Upload"),
      chooser,
    );
    state.textContent = "Your work is saved in this browser only.";

    context.model.contentChanged.connect(() => (waiting ??= setTimeout(saveIfWorkedOn, SAVE_AFTER)));
    for (const leaving of ["blur", "beforeunload"]) addEventListener(leaving, () => waiting && saveIfWorkedOn());
    addEventListener("focus", catchUp);
    navigator.storage?.persist?.();

    app.commands.commandExecuted.connect((_, { id }) => {
      if (/interrupt/.test(id)) tell("news", "To stop a cell at once, choose Kernel ▸ Restart Kernel. Your notebook stays.");
      if (/restart/.test(id)) tell("news");
    });
    if (!navigator.serviceWorker) {
      tell("files", "Data files and input() cannot work here. Use an https:// link, in a window that is not private.");
    }
    fetch(published(context.path), { cache: "no-cache" })
      .then((response) => (response.ok ? response.json() : null))
      .then((found) => ((release = found), offerUpdate()));
    return element("div", { className: "gridlab-work" }, bar, notices);
  }

  // JupyterLite would start Python only once the notebook is shown. It takes over a session that is there already.
  async function startPython(app, files) {
    const path = new URLSearchParams(location.search).get("path");
    if (config.notebookPage !== "notebooks" || !path?.endsWith(".ipynb") || !navigator.serviceWorker) return;
    await Promise.all([app.serviceManager.ready, app.activatePlugin("@jupyterlite/pyodide-kernel-extension:kernel")]);
    await files.ready; // A kernel has the lab's files only if it starts under the service worker.
    if (!navigator.serviceWorker.controller) {
      await new Promise((done) => navigator.serviceWorker.addEventListener("controllerchange", done));
    }
    if (app.shell.currentWidget) return;
    const session = { path, name: path.split("/").pop(), type: "notebook", kernel: { name: "python" } };
    (await app.serviceManager.sessions.startNew(session)).dispose();
  }

  async function activate(app, scope) {
    const library = async (name) => (await Object.values(scope[name])[0].get())();
    serveDataUnchanged(app.serviceManager.contents);
    library("@jupyterlite/apputils")
      .then(({ IServiceWorkerManager }) => app.resolveRequiredService(IServiceWorkerManager))
      .then((files) => startPython(app, files));
    const { Widget } = await library("@lumino/widgets");
    const seen = new WeakSet();
    const look = async () => {
      const panel = app.shell.currentWidget;
      if (!panel?.context?.path.endsWith(".ipynb") || !panel.contentHeader || seen.has(panel)) return;
      seen.add(panel);
      await panel.context.ready;
      const [holder, work] = [new Widget(), keepWork(app, panel.context)];
      holder.node.append(work);
      panel.contentHeader.addWidget(holder);
      new ResizeObserver(() => {
        holder.node.style.minHeight = `${work.offsetHeight}px`;
        panel.contentHeader.fit();
      }).observe(work);
    };
    app.shell.currentChanged.connect(look);
    look();
  }

  let shared;
  const plugin = { id: "gridlab:work", autoStart: true, activate: (app) => void activate(app, shared) };
  (window._JUPYTERLAB ??= {}).gridlab = {
    init: (scope) => (shared = scope),
    get: async () => () => ({ __esModule: true, default: plugin }),
  };
  document.head.append(element("link", { rel: "stylesheet", href: new URL("work.css", document.currentScript.src) }));
})();
