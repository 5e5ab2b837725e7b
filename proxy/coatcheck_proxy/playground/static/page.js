// The controls. Every result comes from the proxy: nothing is detected or replaced here.

import { choose } from "./choosing.js";
import { byId, element, show, withCode } from "./recording.js";
import { Problem, ask, cancel } from "./server.js";

let key = "";
let scenarios = [];
const typed = {}; // By example. It outlasts another example, caller or policy.

const scenario = () => scenarios.find(({ id }) => id === byId("scenarios").querySelector(":checked").value);

function setBusy(busy) {
  byId("recording").ariaBusy = busy;
  byId("progress").hidden = !busy;
}

async function attempt(action) {
  byId("problem").textContent = byId("status").textContent = "";
  setBusy(true);
  try {
    await action();
  } catch (error) {
    if (error.name === "AbortError") return;
    if (error.status === 401) {
      if (byId("sign-in").hidden) key = ""; // It has expired, so there is none to go back to.
      askForKey();
    }
    byId("recording").hidden = true;
    byId("claim").textContent = "";
    byId("problem").replaceChildren(...withCode(error.message));
  }
  setBusy(false);
}

/** The policy may have been reloaded since the last run, so each run first asks what there is to choose. */
async function run(candidate = key) {
  const listed = await ask(candidate, "scenarios");
  key = candidate;
  offer(listed);
  const { id, documents, choices } = scenario();
  const asEnforced = listed.monitors && byId("as-enforced").checked;
  const recording = await ask(key, "run", {
    scenario: id,
    prompt: byId("prompt").value,
    upstream: byId("upstream").value,
    as_enforced: asEnforced,
    ...(documents !== null && { documents: byId("documents").value }),
    ...(choices.length && { tool: byId("tool").value }),
  });
  choose();
  byId("status").textContent = show(recording, asEnforced);
  byId("recording").hidden = false;
}

function offer({ caller, roles, profile, monitors, upstreams, scenarios: listed }) {
  const isFirst = !scenarios.length;
  scenarios = listed;
  if (isFirst) {
    segments("scenarios", scenarios.map(({ id, title }) => [id, title]), "tools");
    fillIn();
  }
  byId("caller").textContent = `${caller} (${roles.length ? `roles: ${roles.join(", ")}` : "no roles"})`;
  byId("profile").textContent = profile;
  byId("as-enforced-choice").hidden = !monitors;
  options("tool", scenario().choices.map((name) => [name, name]), 1);
  options("upstream", upstreams.map(({ name, trusted }) => [name, trusted ? `${name} (trusted)` : name]), 2);
  const signingIn = !byId("sign-in").hidden;
  byId("sign-in").hidden = true;
  byId("controls").hidden = false;
  if (signingIn) byId("prompt").focus();
}

function fillIn() {
  const { id, prompt, documents } = scenario();
  byId("prompt").value = typed[id]?.prompt ?? prompt;
  byId("documents").value = typed[id]?.documents ?? documents ?? "";
  byId("documents-field").hidden = documents === null;
}

/** Keeps the choice if it is still there. A list with fewer than `least` entries is hidden. */
function options(id, entries, least) {
  const chosen = byId(id).value;
  byId(id).replaceChildren(...entries.map(([value, title]) => new Option(title, value, false, value === chosen)));
  byId(`${id}-choice`).hidden = entries.length < least;
}

function segments(group, entries, chosen) {
  const segment = ([value, title]) => {
    const input = Object.assign(element("input"), { type: "radio", name: group, value, checked: value === chosen });
    return element("label", "", input, element("span", "", title));
  };
  byId(group).replaceChildren(...entries.map(segment));
}

function askForKey() {
  cancel();
  setBusy(false);
  byId("problem").textContent = byId("claim").textContent = "";
  byId("controls").hidden = byId("recording").hidden = true;
  byId("sign-in").hidden = byId("identity").hidden = false;
  byId("cancel").hidden = !key;
  byId("key").focus();
}

function keepKey() {
  byId("key").value = "";
  attempt(run);
}

function onSubmit(form, action) {
  byId(form).addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(action);
  });
}

onSubmit("controls", run);
onSubmit("sign-in", () => {
  const candidate = byId("key").value.trim().replace(/^Bearer\s+/i, "");
  byId("key").value = "";
  if (/[^ -~]/.test(candidate)) throw new Problem("That key holds a character that no key has.");
  return run(candidate);
});
for (const field of ["prompt", "documents"]) {
  byId(field).addEventListener("input", ({ target }) => ((typed[scenario().id] ??= {})[field] = target.value));
}
// The Back button must not bring a key back.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
byId("change-key").addEventListener("click", askForKey);
byId("cancel").addEventListener("click", keepKey);
byId("sign-in").addEventListener("keydown", (event) => event.key === "Escape" && key && keepKey());
for (const id of ["tool", "upstream", "as-enforced"]) byId(id).addEventListener("change", () => attempt(run));
byId("scenarios").addEventListener("change", () => {
  fillIn();
  attempt(run);
});
byId("callers").addEventListener("change", (event) => {
  key = event.target.value;
  attempt(run);
});
byId("controls").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("controls").requestSubmit();
});

attempt(async () => {
  const { needs_key: needsKey, demo_callers: callers } = await ask(key, "mode");
  byId("mode").textContent = callers
    ? "Demo: the real pipeline, a scripted model"
    : "Dry run of your policy: no model or tool is called";
  if (callers) {
    key = callers[0].key;
    segments("callers", callers.map((caller) => [caller.key, caller.name]), key);
    byId("caller-choice").hidden = false;
  } else if (needsKey) {
    return askForKey();
  }
  await run();
});
