// Generated from client/ by "npm run generate".
window.__ModuleLoader__.load({ id: 'dsh-fakeip-guard', factory(require) {
const module = {}
"use strict";
var __defProp = Object.defineProperty;
var __getOwnPropDesc = Object.getOwnPropertyDescriptor;
var __getOwnPropNames = Object.getOwnPropertyNames;
var __hasOwnProp = Object.prototype.hasOwnProperty;
var __export = (target, all) => {
  for (var name in all)
    __defProp(target, name, { get: all[name], enumerable: true });
};
var __copyProps = (to, from, except, desc) => {
  if (from && typeof from === "object" || typeof from === "function") {
    for (let key of __getOwnPropNames(from))
      if (!__hasOwnProp.call(to, key) && key !== except)
        __defProp(to, key, { get: () => from[key], enumerable: !(desc = __getOwnPropDesc(from, key)) || desc.enumerable });
  }
  return to;
};
var __toCommonJS = (mod) => __copyProps(__defProp({}, "__esModule", { value: true }), mod);

// client/page.js
var page_exports = {};
__export(page_exports, {
  apply: () => apply,
  inject: () => inject
});
module.exports = __toCommonJS(page_exports);
var import_react13 = require("react");

// client/check.js
var import_react7 = require("react");

// client/decision.js
var import_react6 = require("react");

// client/actions.js
var import_react5 = require("react");

// client/locale.js
var import_react = require("react");
var ID = "dsh-fakeip-guard";
var locale;
var t;
function bindLocale(service) {
  locale = service;
  t = locale.bind(ID);
}
var localize = (text) => t("language") === "zh" ? text.zh : text.en;
var useLanguage = () => (0, import_react.useSyncExternalStore)(
  (listener) => locale.subscribe(listener),
  () => locale.getSnapshot()
);

// client/parts.js
var import_react3 = require("react");

// client/server.js
var import_react2 = require("react");
var POLL_INTERVAL_MS = 2e3;
var REQUEST_TIMEOUT_MS = 2e4;
var NoReplyError = class extends Error {
};
var getMessage = (error) => error instanceof Error ? error.message : String(error);
async function callRoute(route, body = {}) {
  const init = {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS)
  };
  const response = await fetch(`api/${ID}/${route}`, init).catch(() => void 0);
  const result = await response?.json().catch(() => void 0);
  if (response?.ok && result) return result;
  throw result?.error ? new Error(result.error) : new NoReplyError(t("noReply"));
}
function createPoller(route, intervalMs = POLL_INTERVAL_MS) {
  let state = {};
  const listeners = /* @__PURE__ */ new Set();
  let timer;
  let lastRequestId = 0;
  async function refresh() {
    const requestId = ++lastRequestId;
    clearTimeout(timer);
    const isVisible = listeners.size > 0 && !document.hidden;
    const next = isVisible ? await callRoute(route).then(
      (value) => ({ value }),
      (error) => ({ value: state.value, error: getMessage(error) })
    ) : state;
    if (requestId !== lastRequestId) return;
    state = listeners.size > 0 ? next : {};
    for (const listener of listeners) listener();
    if (listeners.size > 0) timer = setTimeout(refresh, intervalMs);
  }
  function subscribe(listener) {
    if (listeners.add(listener).size === 1) void refresh();
    return () => void listeners.delete(listener);
  }
  return { refresh, use: () => (0, import_react2.useSyncExternalStore)(subscribe, () => state) };
}
var server = {
  // Polled less often, because each request probes the network.
  status: (
    /** @type {Poller<Health>} */
    createPoller("status", 2 * POLL_INTERVAL_MS)
  ),
  recent: (
    /** @type {Poller<Decision[]>} */
    createPoller("recent")
  ),
  settings: (
    /** @type {Poller<Stored>} */
    createPoller("settings")
  )
};
function refreshAll() {
  void server.status.refresh();
  return Promise.all([server.recent.refresh(), server.settings.refresh()]);
}

// client/parts.js
var renderAlert = (text, key) => (0, import_react3.createElement)("p", { role: "alert", key }, text);
var renderHint = (text, props) => (0, import_react3.createElement)("p", { className: "hint", ...props }, text);
var renderSection = (title, ...children) => (0, import_react3.createElement)(
  "section",
  { "aria-labelledby": `fig-${title}-title` },
  (0, import_react3.createElement)("h3", { id: `fig-${title}-title` }, t(title)),
  ...children
);
var renderButton = (text, onClick, { isOff, ...props } = {}) => (0, import_react3.createElement)("button", { type: "button", "aria-disabled": isOff, onClick: () => isOff || onClick(), ...props }, text);
function useAction(subject) {
  const isRunning = (0, import_react3.useRef)(false);
  const [isBusy, setBusy] = (0, import_react3.useState)(false);
  const [failure, setFailure] = (0, import_react3.useState)({ subject, text: "" });
  async function run(action) {
    if (isRunning.current) return;
    isRunning.current = true;
    setBusy(true);
    setFailure({ subject, text: "" });
    try {
      await action();
    } catch (cause) {
      setFailure({
        subject,
        text: t(cause instanceof NoReplyError ? "saveUnknown" : "notSaved", { cause: getMessage(cause) })
      });
    }
    isRunning.current = false;
    setBusy(false);
  }
  return { run, isBusy, error: failure.subject === subject ? failure.text : "" };
}
function useConfirm() {
  const dialog = (0, import_react3.useRef)(
    /** @type {HTMLDialogElement | null} */
    null
  );
  const [asked, setAsked] = (0, import_react3.useState)(
    /** @type {{ question: string, choices: string[], resolve(choice?: string): void } | undefined} */
    void 0
  );
  (0, import_react3.useEffect)(() => {
    if (asked) dialog.current?.showModal();
  }, [asked]);
  function closeWith(choice) {
    dialog.current?.close();
    asked?.resolve(choice);
  }
  const choose = (choice) => (event) => {
    if (event.detail <= 1) closeWith(choice);
  };
  const handlers = {
    onCancel: () => closeWith(),
    // This event may fire after the next question has opened.
    onClose: () => dialog.current?.open || closeWith(),
    onKeyDown: (event) => event.stopPropagation()
  };
  const element = (0, import_react3.createElement)(
    "dialog",
    { ref: dialog, ...handlers, "aria-labelledby": "fig-question" },
    (0, import_react3.createElement)("p", { id: "fig-question" }, asked?.question),
    (0, import_react3.createElement)(
      "div",
      { className: "row" },
      (0, import_react3.createElement)("button", { type: "button", onClick: choose() }, t("cancel")),
      asked?.choices.map(
        (choice) => (0, import_react3.createElement)("button", { type: "button", className: "primary", key: choice, onClick: choose(choice) }, choice)
      )
    )
  );
  return [element, (question, ...choices) => new Promise((resolve) => setAsked({ question, choices, resolve }))];
}

// client/state.js
var import_react4 = require("react");
var DRAFT = `${ID}:changes`;
var isEqual = (a, b) => JSON.stringify(a) === JSON.stringify(b);
var toEdit = ({ typing, ...edit }) => typing ? { ...edit, to: [...edit.to, typing] } : edit;
var getVersion = (fields) => JSON.stringify(fields?.map(({ rows }) => rows) ?? []);
function describeStillOpen({ stillOpen, otherPorts }) {
  if (stillOpen.length > 0) return t("stillOpen", { entries: stillOpen.join(", ") });
  return otherPorts.length > 0 ? t("otherPorts", { entries: otherPorts.join(", ") }) : "";
}
async function requestSave(edits, confirmed) {
  try {
    return await callRoute("save", { edits, confirmed });
  } catch (error) {
    if (!(error instanceof NoReplyError)) throw error;
    const preview = await callRoute("preview", { edits });
    if (preview.isPending) throw new Error(error.message, { cause: error });
    return preview;
  }
}
function useDraft() {
  const [draft, setDraft] = (0, import_react4.useState)(() => (
    /** @type {Change[]} */
    JSON.parse(sessionStorage.getItem(DRAFT) ?? "[]")
  ));
  (0, import_react4.useEffect)(() => {
    try {
      sessionStorage.setItem(DRAFT, JSON.stringify(draft));
    } catch {
    }
  }, [draft]);
  return (
    /** @type {const} */
    [draft, setDraft]
  );
}
function usePreview(edits, version) {
  const [preview, setPreview] = (0, import_react4.useState)(
    /** @type {Save | undefined} */
    void 0
  );
  (0, import_react4.useEffect)(() => {
    let isLatest = true;
    const timer = setTimeout(
      () => callRoute("preview", { edits }).then(
        (result) => isLatest && setPreview(result),
        () => {
        }
      ),
      150
    );
    return () => {
      isLatest = false;
      clearTimeout(timer);
    };
  }, [JSON.stringify(edits), version]);
  return preview;
}
function useSettings(confirm) {
  const { value: stored, error } = server.settings.use();
  const [draft, setDraft] = useDraft();
  const version = getVersion(stored?.fields);
  const preview = usePreview(draft.map(toEdit), version);
  async function store(edits, confirmed = []) {
    const result = await requestSave(edits, confirmed);
    const [conflict] = result.conflicts;
    if (result.errors.length > 0) return result;
    if (conflict) {
      const formatRows = (rows) => rows.join(", ") || t("empty");
      const label = localize(
        /** @type {Field} */
        result.fields.find(({ key }) => key === conflict.key).label
      );
      const choice = await confirm(
        t("conflict.ask", { label, theirs: formatRows(conflict.from), mine: formatRows(conflict.to) }),
        t("conflict.theirs"),
        t("conflict.mine")
      );
      const others = edits.filter(({ key }) => key !== conflict.key);
      return choice ? store(choice === t("conflict.mine") ? [...others, conflict] : others, confirmed) : void 0;
    }
    if (result.confirmations.length > 0) {
      const isConfirmed = await confirm(result.confirmations.map(localize).join("\n"), t("saveAnyway"));
      return isConfirmed ? store(edits, [...confirmed, ...result.confirmations.map(({ en: en2 }) => en2)]) : void 0;
    }
    await refreshAll();
    return result;
  }
  return {
    stored,
    error,
    version,
    draft,
    preview,
    store,
    isEditable: Boolean(stored && !stored.readOnly),
    getChange: (key) => draft.find((change) => change.key === key),
    discard: () => setDraft([]),
    /** @param {Change} change */
    change(change) {
      const isNone = isEqual(change.from, change.to) && !change.typing;
      setDraft((now) => [...now.filter(({ key }) => key !== change.key), ...isNone ? [] : [change]]);
    },
    async save() {
      const result = await store(draft.map(toEdit));
      if (result?.errors.length === 0) setDraft((now) => now.filter((change) => !draft.includes(change)));
      return result;
    },
    /** Like any other edit, it waits for Save. */
    reset() {
      const set = stored?.fields.filter(({ defaultRows }) => defaultRows) ?? [];
      setDraft(set.map(({ key, rows, defaultRows }) => ({ key, from: rows, to: defaultRows ?? [], resets: true })));
    }
  };
}

// client/actions.js
function Actions({ actions, settings, confirm, showField }) {
  const { run, error, isBusy } = useAction(settings.version);
  const [notice, setNotice] = (0, import_react5.useState)({ text: "", version: "" });
  const noticeElement = (0, import_react5.useRef)(
    /** @type {HTMLElement | null} */
    null
  );
  (0, import_react5.useEffect)(() => {
    if (document.activeElement === document.body) noticeElement.current?.focus({ preventScroll: true });
  }, [notice, actions.length]);
  async function apply2(action) {
    if (action.kind === "ShowField") return showField(action.key);
    if (action.kind === "Save") {
      const isConfirmed = !action.confirmation || await confirm(localize(action.confirmation), localize(action.label));
      return isConfirmed && save(action.edit);
    }
    await callRoute(action.kind === "SelectHttp" ? "select-http" : "check-again");
    await refreshAll();
  }
  async function save(edit) {
    const result = await settings.store([edit]);
    if (result?.errors[0]) throw new Error(localize(result.errors[0].text));
    if (!result || edit.to.length > 0) return;
    const removed = t("removed", { entries: edit.from.join(", ") });
    setNotice({ text: `${removed} ${describeStillOpen(result)}`, version: getVersion(result.fields) });
  }
  const buttons = actions.map((action, key) => {
    const isOff = action.kind === "Save" && !settings.isEditable;
    const props = { key, className: "small", isOff, "aria-busy": isBusy };
    return renderButton(localize(action.label), () => run(() => apply2(action)), props);
  });
  const isNoticeCurrent = notice.text && notice.version === settings.version;
  const noticeProps = { role: "status", className: "whole", tabIndex: -1, ref: noticeElement };
  return (0, import_react5.createElement)(import_react5.Fragment, null, buttons, isNoticeCurrent && (0, import_react5.createElement)("p", noticeProps, notice.text), error && renderAlert(error));
}

// client/decision.js
function DecisionRow({ decision, ...shared }) {
  const { label, outcome, hasFailed, text, result, actions, count, at } = decision;
  const isNowAllowed = outcome === "refused" && actions.some((action) => action.kind === "Save" && action.edit.from.length);
  const details = [localize(text), result && localize(result), isNowAllowed && t("nowAllowed")].filter(Boolean);
  const time = new Date(at).toLocaleString(t("language"), { dateStyle: "medium", timeStyle: "medium" });
  const heading = (0, import_react6.createElement)(
    "p",
    null,
    (0, import_react6.createElement)("span", { className: "name" }, `${t(outcome)} ${label}`),
    (0, import_react6.createElement)("span", { className: "hint" }, count > 1 ? ` · ${time} · ${t("times", { count })}` : ` · ${time}`)
  );
  return (0, import_react6.createElement)(
    "li",
    { className: "row" },
    (0, import_react6.createElement)("div", { className: `grow dot ${hasFailed ? "failed" : outcome}` }, heading, renderHint(details.join(" · "))),
    (0, import_react6.createElement)(Actions, { actions, ...shared })
  );
}

// client/check.js
function CheckPanel(shared) {
  const [url, setUrl] = (0, import_react7.useState)("");
  const [asked, setAsked] = (0, import_react7.useState)(
    /** @type {Asked | undefined} */
    void 0
  );
  const { error, failure, steps, decision, other, asked: answered } = useCheckResult(asked, shared.settings.version);
  function renderResult() {
    if (!asked || asked.url !== url) return renderHint(t("check.hint"));
    if (answered !== asked) return renderHint(t("checking"));
    if (!steps || !decision) return renderAlert(t("notChecked", { cause: error ? localize(error) : failure }));
    const verdicts = [decision, other].map((row, key) => row && (0, import_react7.createElement)(DecisionRow, { key, decision: row, ...shared }));
    return (0, import_react7.createElement)("ol", { className: "card list" }, verdicts, steps.map(renderStep));
  }
  function onSubmit(event) {
    event.preventDefault();
    setAsked({ url });
  }
  const box = (0, import_react7.createElement)("input", {
    type: "text",
    className: "grow",
    value: url,
    required: true,
    spellCheck: false,
    placeholder: "https://example.com/",
    "aria-labelledby": "fig-check-title",
    onChange: (event) => setUrl(event.target.value)
  });
  const form = (0, import_react7.createElement)("form", { className: "row", onSubmit }, box, (0, import_react7.createElement)("button", { type: "submit" }, t("check.run")));
  return renderSection("check", form, (0, import_react7.createElement)("div", { "aria-live": "polite" }, renderResult()));
}
function useCheckResult(asked, settingsVersion) {
  const [answer, setAnswer] = (0, import_react7.useState)(
    /** @type {Answer} */
    {}
  );
  const { value: status, error } = server.status.use();
  const network = JSON.stringify(status && "notes" in status ? [status.notes, status.problems, error] : error);
  (0, import_react7.useEffect)(() => {
    let isLatest = true;
    async function check() {
      const result = await callRoute("check", asked).catch((cause) => ({ failure: getMessage(cause) }));
      if (isLatest) setAnswer({ asked, ...result });
    }
    if (asked) void check();
    return () => {
      isLatest = false;
    };
  }, [asked, settingsVersion, network]);
  return answer;
}
function renderStep({ text, ms }, key) {
  const time = ms > 0 && (0, import_react7.createElement)("span", { className: "hint" }, t("ms", { ms }));
  return (0, import_react7.createElement)("li", { className: "row", key }, (0, import_react7.createElement)("span", { className: "grow dot" }, localize(text)), time);
}

// client/form.js
var import_react10 = require("react");

// client/field.js
var import_react9 = require("react");

// client/hosts.js
var import_react8 = require("react");
function Hosts({ field: { key, rows, errors: storedErrors }, settings, described }) {
  const { from: removed = [], to: added = [], typing = "" } = settings.getChange(key) ?? {};
  const all = [.../* @__PURE__ */ new Set([...rows, ...added])];
  const [refused, setRefused] = (0, import_react8.useState)({ typing, errors: (
    /** @type {string[]} */
    []
  ) });
  const input = (0, import_react8.useRef)(
    /** @type {HTMLTextAreaElement | null} */
    null
  );
  const list = useScrollToEnd(all.length);
  const change = (part) => settings.change({ key, from: removed, to: added, typing, ...part });
  async function addEntries() {
    try {
      const { errors, added: normalized } = await callRoute("preview", { edits: [{ key, from: [], to: [typing] }] });
      if (errors.length > 0) return setRefused({ typing, errors: errors.map(({ text }) => localize(text)) });
      if (input.current?.value !== typing) return;
      const to = [.../* @__PURE__ */ new Set([...added, ...normalized.filter((row) => !rows.includes(row))])];
      change({ from: removed.filter((row) => !normalized.includes(row)), to, typing: "" });
    } catch (error) {
      setRefused({ typing, errors: [getMessage(error)] });
    }
  }
  function toggleEntry(row) {
    if (added.includes(row)) {
      change({ to: added.filter((other) => other !== row) });
      input.current?.focus();
    } else {
      change({ from: removed.includes(row) ? removed.filter((other) => other !== row) : [...removed, row] });
    }
  }
  function renderItem(row) {
    const isRemoved = removed.includes(row);
    const verb = isRemoved ? "keep" : "remove";
    const mark = isRemoved ? "toRemove" : added.includes(row) && "toAdd";
    const className = storedErrors.some(({ entry }) => entry === row) ? "grow dot error" : "grow";
    const name = (0, import_react8.createElement)("code", null, isRemoved ? (0, import_react8.createElement)("s", null, row) : row);
    return (0, import_react8.createElement)(
      "li",
      { className: "row", key: row },
      (0, import_react8.createElement)("span", { className }, name, mark && (0, import_react8.createElement)("span", { className: "mark" }, t(mark))),
      renderButton(t(verb), () => toggleEntry(row), {
        className: "small",
        "aria-label": t(`${verb}.entry`, { entry: row })
      })
    );
  }
  function onKeyDown(event) {
    if (event.key !== "Enter" || event.nativeEvent.isComposing) return;
    event.preventDefault();
    void addEntries();
  }
  const box = (0, import_react8.createElement)("textarea", {
    className: "grow line",
    rows: 1,
    ref: input,
    value: typing,
    spellCheck: false,
    placeholder: t(`example.${key}`),
    onKeyDown,
    onChange: ({ target }) => change({ typing: target.value }),
    ...described
  });
  const stillOpen = key === "allowHosts" && removed.length > 0 && settings.preview && describeStillOpen(settings.preview);
  return (0, import_react8.createElement)(
    import_react8.Fragment,
    null,
    all.length > 0 && (0, import_react8.createElement)("ul", { className: "card list scrolling", ref: list }, all.map(renderItem)),
    stillOpen && (0, import_react8.createElement)("p", { className: "dot warn" }, stillOpen),
    (0, import_react8.createElement)("div", { className: "row" }, box, renderButton(t("add"), addEntries, { isOff: !typing.trim() })),
    refused.typing === typing && refused.errors.map(renderAlert)
  );
}
function useScrollToEnd(length) {
  const list = (0, import_react8.useRef)(
    /** @type {HTMLElement | null} */
    null
  );
  const lastLength = (0, import_react8.useRef)(length);
  (0, import_react8.useEffect)(() => {
    if (length > lastLength.current) list.current?.scrollTo({ top: list.current.scrollHeight });
    lastLength.current = length;
  }, [length]);
  return list;
}

// client/field.js
function SettingField({ field, settings, draftErrors }) {
  const { key, kind } = field;
  const id = `fig-${key}`;
  const change = settings.getChange(key);
  const stored = getStoredRows(field, settings);
  const rows = change?.to ?? stored;
  const set = (to) => settings.change({ key, from: change?.from ?? stored, to });
  function isStillPresent({ entry }) {
    if (!change) return true;
    return kind === "hosts" ? !change.from.includes(entry ?? "") : rows.includes(entry ?? "");
  }
  const errors = [...field.errors.filter(isStillPresent), ...draftErrors.filter((error) => error.key === key)];
  const warnings = settings.preview?.warnings.filter((warning) => warning.key === key) ?? [];
  const notes = (0, import_react9.createElement)(
    "div",
    { id: `${id}-notes`, className: "field" },
    renderHint(localize(field.hint)),
    errors.map(({ text }, index) => renderAlert(localize(text), index)),
    warnings.map(({ text }) => (0, import_react9.createElement)("p", { className: "dot warn", key: text.en }, localize(text)))
  );
  const described = { id, "aria-invalid": errors.length > 0, "aria-describedby": `${id}-notes` };
  const mark = change && (0, import_react9.createElement)("span", { className: "mark", "aria-hidden": true }, t("changed"));
  const control = { field, settings, change, rows, set, described, mark };
  const className = change ? "field changed" : "field";
  if (field.isComputed && kind !== "unknown" && !change)
    return (0, import_react9.createElement)("div", { className }, ...renderComputed(control), notes);
  if (kind === "mode") return (0, import_react9.createElement)("fieldset", { className, tabIndex: -1, ...described }, ...renderChoices(control), notes);
  if (kind === "switch") return (0, import_react9.createElement)("div", { className }, renderCheckbox(control), notes);
  if (kind === "unknown") return (0, import_react9.createElement)("div", { className }, renderUnknownKey(control), notes);
  const label = (0, import_react9.createElement)("div", null, (0, import_react9.createElement)("label", { htmlFor: id, className: "name" }, localize(field.label)), mark);
  return (0, import_react9.createElement)("div", { className }, label, renderTextBox(control), notes);
}
function getStoredRows({ key, kind, rows }, { draft, preview, getChange }) {
  if (kind !== "resolvers" || draft.length === 0 || getChange(key)) return rows;
  return preview?.fields.find((other) => other.key === key)?.rows ?? rows;
}
function renderChoices({ field, rows, set, described, mark }) {
  const radios = field.choices.map(({ value, text }) => {
    const radio = (0, import_react9.createElement)("input", {
      type: "radio",
      name: described.id,
      checked: rows[0] === value,
      onChange: () => set([value])
    });
    return (0, import_react9.createElement)(
      "label",
      { className: "choice", key: value },
      radio,
      value,
      (0, import_react9.createElement)("span", { className: "hint" }, localize(text))
    );
  });
  return [(0, import_react9.createElement)("legend", null, localize(field.label), mark), radios];
}
function renderCheckbox({ field, rows, set, described, mark }) {
  const box = (0, import_react9.createElement)("input", {
    type: "checkbox",
    checked: rows[0] === "true",
    onChange: (event) => set([String(event.target.checked)]),
    ...described
  });
  return (0, import_react9.createElement)("div", { className: "row" }, (0, import_react9.createElement)("label", { className: "choice name" }, box, localize(field.label)), mark);
}
function renderComputed({ field, rows }) {
  return [(0, import_react9.createElement)("p", { className: "name" }, localize(field.label)), (0, import_react9.createElement)("code", null, rows[0]), renderHint(t("computed"))];
}
function renderUnknownKey({ field, change, set, described }) {
  const verb = change ? "keep" : "remove";
  const mark = change && (0, import_react9.createElement)("span", { className: "mark" }, t("toRemove"));
  const props = { id: described.id, className: "small", "aria-label": t(`${verb}.entry`, { entry: field.key }) };
  return (0, import_react9.createElement)(
    "div",
    { className: "row" },
    (0, import_react9.createElement)("code", { className: "grow" }, `${field.key}: ${field.rows[0]}`, mark),
    renderButton(t(verb), () => set(change ? change.from : []), props)
  );
}
function renderTextBox({ field, settings, rows, set, described }) {
  if (field.kind === "hosts") return (0, import_react9.createElement)(Hosts, { field, settings, described });
  const onChange = ({ target }) => set(target.value ? target.value.split("\n") : []);
  const props = { value: rows.join("\n"), spellCheck: false, onChange, ...described };
  if (field.kind === "limit") return (0, import_react9.createElement)("input", { type: "text", inputMode: "numeric", ...props });
  return (0, import_react9.createElement)("textarea", { rows: 4, ...props });
}

// client/form.js
function SettingsForm({ settings, showField, focusRequest }) {
  const { stored, draft, preview, version } = settings;
  const action = useAction(draft);
  const [isOpen, setOpen] = (0, import_react10.useState)(false);
  const [tried, setTried] = (0, import_react10.useState)(
    /** @type {{ draft: Change[], result?: Save }} */
    { draft: [] }
  );
  const advanced = stored?.fields.filter(({ isBasic }) => !isBasic) ?? [];
  const mustBeOpen = advanced.some(({ key, errors: errors2 }) => {
    return errors2.length > 0 || settings.getChange(key) || preview?.warnings.some((warning) => warning.key === key);
  });
  (0, import_react10.useEffect)(() => {
    if (mustBeOpen || advanced.some(({ key }) => key === focusRequest?.key)) setOpen(true);
  }, [mustBeOpen, focusRequest]);
  (0, import_react10.useEffect)(() => {
    const timer = setTimeout(() => focusRequest && document.getElementById(`fig-${focusRequest.key}`)?.focus());
    return () => clearTimeout(timer);
  }, [focusRequest]);
  const stale = settings.error && renderAlert(t("stale", { cause: settings.error }));
  if (!stored) return renderSection("settings", stale || renderHint(t("loading")));
  const errors = (tried.result?.errors ?? []).filter(({ key }) => {
    const change = settings.getChange(key);
    return change ? tried.draft.includes(change) : tried.draft === draft;
  });
  async function save() {
    const result = await settings.save();
    if (result?.errors[0]) showField(result.errors[0].key);
    setTried({ draft, result });
  }
  function onSubmit(event) {
    event.preventDefault();
    if (draft.length > 0) void action.run(save);
  }
  function onToggle(event) {
    event.preventDefault();
    setOpen(mustBeOpen || !isOpen);
  }
  function getNotice() {
    if (action.isBusy) return t("saving");
    if (draft.length > 0) return t("unsaved");
    const { result } = tried;
    if (!result || result.errors.length > 0 || getVersion(result.fields) !== version) return "";
    return `${t("saved")} ${describeStillOpen(result)}`;
  }
  const renderField = (field) => (0, import_react10.createElement)(SettingField, { key: field.key, field, settings, draftErrors: errors });
  const advancedSection = (0, import_react10.createElement)(
    "details",
    { open: isOpen || mustBeOpen },
    (0, import_react10.createElement)("summary", { onClick: onToggle }, t("advanced")),
    (0, import_react10.createElement)("div", { className: "columns" }, advanced.map(renderField))
  );
  const saveProps = { className: "primary", "aria-disabled": draft.length === 0, "aria-busy": action.isBusy };
  const buttons = (0, import_react10.createElement)(
    "div",
    { className: "row" },
    (0, import_react10.createElement)("button", { type: "submit", ...saveProps }, t("save")),
    renderButton(t("discard"), settings.discard, { isOff: draft.length === 0 }),
    renderButton(t("reset"), settings.reset, { isOff: !stored.fields.some(({ defaultRows }) => defaultRows) })
  );
  const footer = (0, import_react10.createElement)(
    "div",
    { className: "field" },
    (0, import_react10.createElement)("p", { role: "status" }, getNotice()),
    errors.length > 0 && renderAlert(t("notSaved", { cause: t("notSaved.errors") })),
    action.error && renderAlert(action.error),
    renderHint(t("storedIn", { path: stored.path }))
  );
  const basic = stored.fields.filter(({ isBasic }) => isBasic).map(renderField);
  const fieldset = (0, import_react10.createElement)(
    "fieldset",
    { className: "stack", disabled: !settings.isEditable },
    basic,
    advancedSection,
    buttons,
    footer
  );
  const readOnly = stored.readOnly && renderHint(t(`readOnly.${stored.readOnly}`));
  return renderSection("settings", stale, readOnly, (0, import_react10.createElement)("form", { onSubmit }, fieldset));
}

// client/recent.js
var import_react11 = require("react");
function RecentPanel(shared) {
  const { value, error } = server.recent.use();
  const latest = value ?? [];
  const [filter, setFilter] = (0, import_react11.useState)("");
  const [isRefusedOnly, setRefusedOnly] = (0, import_react11.useState)(false);
  const { ordered, isFrozen, listProps } = useStableOrder(latest);
  const staleAlert = error && renderAlert(t("stale", { cause: error }));
  if (latest.length === 0)
    return renderSection("recent", staleAlert || renderHint(t(value ? "recent.none" : "loading")));
  const host = parseFilter(filter);
  const matching = ordered.filter(({ target, label, outcome }) => {
    return (target.includes(host) || label.includes(host)) && (!isRefusedOnly || outcome === "refused");
  });
  const filterBox = (0, import_react11.createElement)("input", {
    type: "text",
    className: "grow",
    value: filter,
    placeholder: t("recent.filter"),
    "aria-label": t("recent.filter"),
    onChange: (event) => setFilter(event.target.value)
  });
  const refusedBox = (0, import_react11.createElement)("input", {
    type: "checkbox",
    checked: isRefusedOnly,
    onChange: (event) => setRefusedOnly(event.target.checked)
  });
  const rows = matching.map((decision) => (0, import_react11.createElement)(DecisionRow, { key: decision.id, decision, ...shared }));
  const newest = isFrozen && latest[0];
  return renderSection(
    "recent",
    (0, import_react11.createElement)("div", { className: "row" }, filterBox, (0, import_react11.createElement)("label", { className: "choice" }, refusedBox, t("recent.refusedOnly"))),
    (0, import_react11.createElement)(
      "ul",
      { className: "card list scrolling", ...listProps },
      rows.length > 0 ? rows : (0, import_react11.createElement)("li", { className: "hint" }, t("recent.noMatch"))
    ),
    newest && (0, import_react11.createElement)(
      "p",
      { className: `dot ${newest.outcome}`, role: "status" },
      t("recent.newest", { decision: `${t(newest.outcome)} ${newest.label}` })
    ),
    staleAlert
  );
}
function useStableOrder(latest) {
  const [, rerender] = (0, import_react11.useReducer)((count) => count + 1, 0);
  const list = (0, import_react11.useRef)(
    /** @type {HTMLElement | null} */
    null
  );
  const previous = (0, import_react11.useRef)(
    /** @type {Decision[]} */
    []
  );
  const isInUse = list.current?.matches(":hover, :focus-within") || document.querySelector(".fig dialog[open]");
  const indices = new Map(previous.current.map(({ id }, index) => [id, index]));
  const getIndex = ({ id }) => indices.get(id) ?? indices.size;
  const ordered = isInUse ? latest.toSorted((a, b) => getIndex(a) - getIndex(b)) : latest;
  previous.current = ordered;
  const topId = ordered[0]?.id;
  (0, import_react11.useLayoutEffect)(() => void list.current?.scrollTo({ top: 0 }), [topId]);
  const listProps = { ref: list, onPointerLeave: rerender, onBlur: () => setTimeout(rerender) };
  return { ordered, isFrozen: ordered[0] !== latest[0], listProps };
}
function parseFilter(typed) {
  const text = typed.trim().toLowerCase();
  const url = text.includes("://") ? text : `http://${text}`;
  return text.includes("/") && URL.canParse(url) ? new URL(url).host : text;
}

// client/status.js
var import_react12 = require("react");

// client/style.js
var STYLE = `
  .fig {
    --line: var(--dsw-alias-border-l2);
    --red: var(--dsw-alias-state-error-primary);
    --blue: var(--dsw-alias-state-business-primary);
    display: grid;
    gap: 24px;
    min-width: 0;
    font-size: 13px;
    line-height: 20px;
    color: var(--dsw-alias-label-primary);
    overflow-wrap: anywhere;
    & :is(h3, p, ul, ol, fieldset, legend) { margin: 0; padding: 0; border: 0; min-width: 0; list-style: none }
    & h3 { font-size: 14px; font-weight: 500 }
    & :is(section, .stack) { display: grid; gap: 10px; min-width: 0 }
    & fieldset.stack { gap: 18px }
    & .field { display: grid; gap: 4px; align-content: start; min-width: 0 }
    & .field.changed { margin-left: -10px; padding-left: 8px; border-left: 2px solid var(--blue) }
    & .columns { display: grid; gap: 18px; grid-template-columns: repeat(auto-fit, minmax(min(300px, 100%), 1fr)) }
    & .card { padding: 12px 14px; border: 1px solid var(--line); border-radius: 12px }
    & .question { padding: 10px 12px; border-left: 2px solid var(--blue); background: var(--dsw-alias-interactive-bg-hover) }
    & .row { display: flex; flex-wrap: wrap; gap: 4px 10px; align-items: center }
    & .grow { flex: 1 1 200px; min-width: 0 }
    & .whole { flex-basis: 100% }
    & .list { display: grid; gap: 8px }
    & .scrolling { max-height: 320px; overflow-y: auto; scrollbar-gutter: stable }
    & .steady { box-sizing: border-box; align-content: start; overflow-y: auto }
    & :is(.name, legend, summary) { font-weight: 500 }
    & .headline { font-size: 15px; font-weight: 600 }
    & .hint { font-size: 12px; line-height: 18px; font-weight: 400; color: var(--dsw-alias-label-secondary) }
    & .mark { margin-left: 8px; font-size: 12px; font-weight: 400; color: var(--blue) }
    & .ok, & .allowed { --tone: var(--dsw-alias-state-success-primary) }
    & .warn, & .failed { --tone: var(--dsw-alias-state-warn-primary) }
    & .error, & .refused { --tone: var(--red) }
    & .dot { position: relative; padding-left: 16px }
    & .dot::before {
      content: '';
      position: absolute;
      left: 0;
      top: 6px;
      width: 8px;
      height: 8px;
      border-radius: 50%;
      background: var(--tone, var(--dsw-alias-label-tertiary));
    }
    & [role=alert] { color: var(--red) }
    & :is(textarea, input[type=text], code) { font: 12px/20px ui-monospace, Menlo, Consolas, monospace }
    & :is(textarea, input[type=text]) {
      box-sizing: border-box;
      width: 100%;
      padding: 6px 10px;
      border: 1px solid var(--line);
      border-radius: 8px;
      background: var(--dsw-alias-bg-layer-1);
      color: inherit;
      resize: vertical;
    }
    & textarea { field-sizing: content; min-height: 54px; max-height: 200px }
    & textarea.line { min-height: 0; resize: none }
    & :is(input[type=text], textarea).grow { width: auto }
    & :is(input, textarea)[aria-invalid=true] { border-color: var(--red) }
    & .choice { display: grid; grid-template-columns: auto 1fr; gap: 0 8px; align-items: start; cursor: pointer }
    & .choice input { margin: 3px 0 0; accent-color: var(--dsw-alias-button-primary-fill) }
    & .choice .hint { grid-column: 2 }
    & summary { cursor: pointer }
    & details[open] > summary { margin-bottom: 10px }
    & button {
      max-width: 100%;
      padding: 5px 14px;
      border: 1px solid var(--line);
      border-radius: 8px;
      background: none;
      color: inherit;
      font: inherit;
      cursor: pointer;
    }
    & button:hover { background: var(--dsw-alias-interactive-bg-hover) }
    & button.small { padding: 1px 10px; font-size: 12px }
    & button.primary {
      border-color: transparent;
      background: var(--dsw-alias-button-primary-fill);
      color: var(--dsw-alias-label-primary-foreground);
    }
    & :is(:is(button, textarea, input):disabled, [aria-disabled=true]) { opacity: .5; cursor: default }
    & [aria-busy=true] { cursor: progress }
    & :focus-visible { outline: 2px solid var(--blue); outline-offset: -1px }
    & dialog {
      box-sizing: border-box;
      width: min(440px, 100vw - 32px);
      margin: auto;
      padding: 18px;
      border: 1px solid var(--line);
      border-radius: 12px;
      background: var(--dsw-alias-bg-layer-1);
      color: inherit;
      & p { margin-bottom: 16px; white-space: pre-line }
      & .row { justify-content: end }
      &::backdrop { background: #0007 }
    }
  }`;
var BADGE_STYLE = {
  padding: "0 8px",
  border: "1px solid",
  borderRadius: 10,
  fontSize: 12,
  whiteSpace: "nowrap",
  color: "var(--dsw-alias-state-error-primary)"
};

// client/status.js
function StatusPanel(shared) {
  const content = renderStatus(server.status.use(), shared);
  return renderSection("status", (0, import_react12.createElement)("div", { className: "card stack steady", ref: useStableHeight() }, ...content));
}
function renderStatus({ value, error }, shared) {
  if (error) return [renderAlert(t("stale", { cause: error }))];
  if (!value) return [renderHeadline(t("checking"))];
  if ("initError" in value) {
    return [renderHeadline(t(`initError.${value.initError.kind}`), "error"), (0, import_react12.createElement)("p", null, value.initError.message)];
  }
  const problems = value.problems.map(({ level, text, actions }) => {
    const cause = (0, import_react12.createElement)("p", { className: `grow dot ${level === "ok" ? "" : level}` }, localize(text));
    return (0, import_react12.createElement)("div", { className: "row", key: text.en }, cause, (0, import_react12.createElement)(Actions, { actions, ...shared }));
  });
  const notes = value.notes.map((note) => renderHint(localize(note), { key: note.en }));
  const isUnanswered = shared.settings.stored?.fields.find(({ key }) => key === "mode")?.rows[0] === "auto";
  return [
    renderHeadline(localize(value.summary), value.level),
    problems,
    (0, import_react12.createElement)("div", { className: "field" }, notes),
    value.question && isUnanswered && renderQuestion(value.question, shared),
    value.resolvers.some(({ up }) => up !== null) && renderResolvers(value.resolvers)
  ];
}
var renderHeadline = (text, level = "") => (0, import_react12.createElement)("p", { className: `dot headline ${level}`, "aria-live": "polite" }, text);
function renderQuestion({ text, answers }, shared) {
  const rows = answers.map((answer) => {
    const description = renderHint(localize(answer.description), { className: "hint grow" });
    return (0, import_react12.createElement)(
      "div",
      { className: "row", key: answer.label.en },
      (0, import_react12.createElement)(Actions, { actions: [answer], ...shared }),
      description
    );
  });
  const props = { className: "stack question", role: "group", "aria-labelledby": "fig-mode-question" };
  return (0, import_react12.createElement)("div", props, (0, import_react12.createElement)("p", { className: "name", id: "fig-mode-question" }, localize(text)), rows);
}
function renderResolvers(resolvers) {
  const rows = resolvers.map(({ url, tier, up, text }) => {
    const mark = tier === "fallback" && (0, import_react12.createElement)("span", { className: "hint" }, ` · ${t("fallback")}`);
    const name = (0, import_react12.createElement)("span", { className: `grow dot ${up ? "ok" : "error"}` }, url, mark);
    return (0, import_react12.createElement)("li", { className: "row", key: tier + url }, name, (0, import_react12.createElement)("span", { className: "hint" }, localize(text)));
  });
  const open = resolvers.some(({ up, tier }) => up === false && tier === "primary");
  return (0, import_react12.createElement)("details", { open }, (0, import_react12.createElement)("summary", null, t("resolvers")), (0, import_react12.createElement)("ul", { className: "list" }, rows));
}
function useStableHeight() {
  const card = (0, import_react12.useRef)(
    /** @type {HTMLElement | null} */
    null
  );
  const previousHeight = card.current?.getBoundingClientRect().height;
  const isListHovered = document.querySelector(".fig .card.list:hover") !== null;
  (0, import_react12.useLayoutEffect)(() => {
    if (card.current) card.current.style.height = isListHovered && previousHeight ? `${previousHeight}px` : "";
  });
  return card;
}
var Badge = ({ subject }) => subject.pkg?.name === ID ? (0, import_react12.createElement)(StatusBadge) : null;
function StatusBadge() {
  useLanguage();
  const { value } = server.status.use();
  const needsAttention = value && ("initError" in value || value.level === "error");
  return needsAttention ? (0, import_react12.createElement)("span", { style: BADGE_STYLE }, t("badge")) : null;
}

// client/messages.js
var en = {
  language: "en",
  status: "Status",
  checking: "Checking…",
  "initError.addon": "The guard can’t work, because its addon did not load:",
  "initError.dsh": "The guard can’t work on this DSH:",
  badge: "Needs attention",
  noReply: "DSH did not answer. Is it running, with this plugin on?",
  stale: "This may be out of date. Trying again… {cause}",
  resolvers: "DNS servers",
  fallback: "fallback",
  check: "Check a URL",
  "check.hint": "Shows whether the model may read it, and why. Nothing is sent to the site.",
  "check.run": "Check",
  notChecked: "Not checked: {cause}",
  allowed: "Allowed",
  refused: "Refused",
  failed: "Failed",
  ms: "{ms} ms",
  times: "{count} times",
  nowAllowed: "now in Allowed hosts",
  recent: "Recent fetches",
  "recent.none": "Nothing has been fetched since DSH started.",
  "recent.noMatch": "No fetch matches.",
  "recent.filter": "Filter by host",
  "recent.refusedOnly": "Refused only",
  cancel: "Cancel",
  settings: "Settings",
  advanced: "Advanced",
  loading: "Loading…",
  "readOnly.dsh": "The settings are read-only here.",
  "readOnly.overlay": "A --patch file on DSH’s command line overrides these settings. Edit that file.",
  storedIn: "Stored in {path}",
  changed: "changed",
  add: "Add",
  remove: "Remove",
  "remove.entry": "Remove {entry}",
  keep: "Keep",
  "keep.entry": "Keep {entry}",
  toAdd: "added when you save",
  toRemove: "removed when you save",
  save: "Save",
  saved: "Saved. The next fetch uses these settings.",
  notSaved: "Not saved: {cause}",
  "notSaved.errors": "correct the entries that are marked.",
  unsaved: "Unsaved changes",
  discard: "Discard",
  reset: "Reset to default",
  saving: "Saving…",
  removed: "Removed {entries}.",
  stillOpen: "It stays open through {entries}.",
  "example.allowHosts": "localhost:3000",
  "example.privateHosts": "corp.example.com",
  "recent.newest": "Newest: {decision}. The list keeps its order while you use it.",
  otherPorts: "Other ports of this host stay open: {entries}.",
  saveAnyway: "Save anyway",
  saveUnknown: "It is not known whether this was saved. {cause}",
  computed: "DSH computes this value. To change it, edit the file.",
  "conflict.ask": "“{label}” was changed elsewhere while you edited it.\n\nSaved now: {theirs}\n\nYours: {mine}",
  "conflict.theirs": "Keep the saved value",
  "conflict.mine": "Save mine",
  empty: "(empty)"
};
var zh = {
  language: "zh",
  status: "状态",
  checking: "正在检测…",
  "initError.addon": "原生模块未能加载，防护无法工作：",
  "initError.dsh": "防护无法在此版本的 DSH 上工作：",
  badge: "需要处理",
  noReply: "DSH 没有响应，请确认它正在运行且本插件已启用。",
  stale: "暂时无法更新，正在重试… {cause}",
  resolvers: "DNS 服务器",
  fallback: "备用",
  check: "检查网址",
  "check.hint": "显示模型能否读取该网址及原因，不会向该网站发送请求。",
  "check.run": "检查",
  notChecked: "未能检查：{cause}",
  allowed: "已放行",
  refused: "已拒绝",
  failed: "已失败",
  ms: "{ms} 毫秒",
  times: "{count} 次",
  nowAllowed: "现已列入允许的主机",
  recent: "最近的抓取",
  "recent.none": "DSH 启动以来还没有抓取记录。",
  "recent.noMatch": "没有符合条件的记录。",
  "recent.filter": "按主机筛选",
  "recent.refusedOnly": "只看已拒绝的",
  cancel: "取消",
  settings: "设置",
  advanced: "高级",
  loading: "正在加载…",
  "readOnly.dsh": "此处的设置为只读。",
  "readOnly.overlay": "DSH 命令行中的 --patch 文件覆盖了这些设置，请编辑该文件。",
  storedIn: "保存于 {path}",
  changed: "已修改",
  add: "添加",
  remove: "移除",
  "remove.entry": "移除 {entry}",
  keep: "保留",
  "keep.entry": "保留 {entry}",
  toAdd: "保存后添加",
  toRemove: "保存后移除",
  save: "保存",
  saved: "已保存，下一次抓取即生效。",
  notSaved: "未保存：{cause}",
  "notSaved.errors": "请更正标出的条目。",
  unsaved: "有未保存的修改",
  discard: "放弃修改",
  reset: "恢复默认",
  saving: "正在保存…",
  removed: "已移除 {entries}。",
  stillOpen: "它仍被 {entries} 放行。",
  "example.allowHosts": "localhost:3000",
  "example.privateHosts": "corp.example.com",
  "recent.newest": "最新：{decision}。你操作列表时，它的顺序保持不变。",
  otherPorts: "该主机的其他端口仍被放行：{entries}。",
  saveAnyway: "仍然保存",
  saveUnknown: "无法确认是否已保存。{cause}",
  computed: "该值由 DSH 计算，如需修改请编辑配置文件。",
  "conflict.ask": "在你编辑期间，“{label}”已在别处被修改。\n\n当前保存的值：{theirs}\n\n你的值：{mine}",
  "conflict.theirs": "保留已保存的值",
  "conflict.mine": "保存我的值",
  empty: "（空）"
};

// client/page.js
function scrollToTop(page) {
  for (let box = page; box; box = box.parentElement) box.scrollTop = 0;
}
function Page() {
  useLanguage();
  const [dialog, confirm] = useConfirm();
  const [focusRequest, setFocusRequest] = (0, import_react13.useState)(
    /** @type {{ key: string } | undefined} */
    void 0
  );
  const shared = {
    settings: useSettings(confirm),
    confirm,
    showField: (key) => setFocusRequest({ key })
  };
  return (0, import_react13.createElement)(
    "div",
    { className: "fig", ref: scrollToTop },
    (0, import_react13.createElement)("style", null, STYLE),
    (0, import_react13.createElement)(StatusPanel, shared),
    (0, import_react13.createElement)(CheckPanel, shared),
    (0, import_react13.createElement)(RecentPanel, shared),
    (0, import_react13.createElement)(SettingsForm, { ...shared, focusRequest }),
    dialog
  );
}
var inject = ["slots", "locale"];
function apply(ctx) {
  ctx.effect(() => ctx.locale.register(ID, { en, zh }));
  bindLocale(ctx.locale);
  ctx.slots.inject("plugins.bundle.config", () => ctx.slots.register({ name: "plugins.bundle.config", key: ID }, Page));
  ctx.slots.inject("plugins.detail.badge", () => ctx.slots.register({ name: "plugins.detail.badge", id: ID }, Badge));
}
return module.exports
} })
