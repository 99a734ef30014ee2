// Every page is drawn by the server from its address. This keeps that address up with what is typed.
//
// A form marked `data-state` holds the page's state. With the value "shows", sending it only shows something.
// One that posts to another address names its own page in `data-page`.

const POLL_MS = 500;
const LONGEST_QUERY = 3000;
const JUST_SENT = "gridseer-just-sent";
const FILE_INPUT = "input[type=file]";
let edited = false; // whether the present entry of the history was made by typing

const hasNewFile = (form) => [...form.querySelectorAll(FILE_INPUT)].some((input) => input.files.length);

function addressOf(form) {
  const url = new URL(form.dataset.page ?? form.getAttribute("action"), location);
  // A cleared input, whose name has a dot, stays in the address, or it would get its starting value back.
  const isState = ([name, text]) => typeof text === "string" && (text || name.includes("."));
  url.search = new URLSearchParams([...new FormData(form)].filter(isState));
  return url.search.length <= LONGEST_QUERY ? url : null;
}

function keepAddress(form) {
  const url = addressOf(form);
  if (!url || url.href === location.href) return;
  history[edited ? "replaceState" : "pushState"](null, "", url);
  edited = true;
}

function complain(form, message) {
  const notice = Object.assign(document.createElement("p"), { className: "notice bad own", textContent: message });
  notice.role = "alert";
  form.prepend(notice);
  notice.scrollIntoView({ block: "nearest" });
}

function nameFile(input) {
  const zone = input.closest(".drop");
  const name = input.files[0]?.name ?? zone.dataset.held;
  zone.classList.toggle("chosen", Boolean(name));
  zone.querySelector(".name").textContent = name;
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  document.querySelectorAll(".notice.own").forEach((notice) => notice.remove());
  const limit = Number(form.dataset.maxBytes ?? document.body.dataset.maxBytes);
  if ([...form.querySelectorAll(FILE_INPUT)].some((input) => input.files[0]?.size > limit)) {
    event.preventDefault();
    return complain(form, `The file is over the limit of ${(limit / 2 ** 20).toPrecision(3)} MB. Zip it or split it.`);
  }
  if (document.body.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return event.preventDefault();
  document.body.ariaBusy = "true";
  if (form.dataset.state !== "shows") return;
  sessionStorage.setItem(JUST_SENT, "yes");
  const url = !hasNewFile(form) && !event.submitter?.matches("[name], [formaction]") && addressOf(form);
  if (!url) return;
  event.preventDefault();
  location[edited ? "replace" : "assign"](url);
});

// Escape stops a page from loading, after which its forms must work again.
addEventListener("keydown", ({ key }) => key === "Escape" && (document.body.ariaBusy = null));

document.addEventListener("input", ({ target }) => {
  if (!target.form?.matches("[data-state]")) return;
  // A result must never pass for the answer to settings that it wasn't made with.
  document.querySelectorAll(".result").forEach((result) => (result.inert = true));
  if (!target.matches(FILE_INPUT)) keepAddress(target.form);
});

document.addEventListener("change", ({ target }) => {
  if (!target.matches(FILE_INPUT)) return;
  nameFile(target);
  if (target.matches("[data-sends]") && target.files.length && target.form.checkValidity()) target.form.requestSubmit();
});

// A link marked `data-changes` sets that one part of the address, and keeps the rest as it now stands.
document.addEventListener("click", ({ target }) => {
  const link = target.closest("a[data-changes]");
  if (!link) return;
  const [name, query] = [link.dataset.changes, new URLSearchParams(location.search)];
  query.set(name, new URLSearchParams(link.search).get(name));
  link.search = query;
});

// A file dropped beside the zone would otherwise replace the page.
document.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  const scope = event.target.closest(".drop") ?? event.target.closest("form:has(.drop)") ?? document;
  const inputs = [...scope.querySelectorAll(FILE_INPUT)].filter((input) => !input.closest("details:not([open])"));
  if (inputs.length !== 1) return;
  inputs[0].files = event.dataTransfer.files;
  for (const type of ["input", "change"]) inputs[0].dispatchEvent(new Event(type, { bubbles: true }));
});

// Going back draws the page afresh from its address, so that its form and its figures agree.
let drawnFor;
addEventListener("popstate", () => (edited || location.search !== drawnFor) && location.reload());
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

async function poll() {
  const progress = document.querySelector("#progress");
  const response = await fetch(location.href, { headers: { Accept: "text/html" } }).catch(() => null);
  const next = response?.status < 500 && new DOMParser().parseFromString(await response.text(), "text/html");
  if (next && !next.querySelector("#progress")) return location.reload();
  if (next) progress.replaceWith(next.querySelector("#progress"));
  else progress.querySelector(".stage").textContent = "Waiting for the server";
  setTimeout(poll, POLL_MS);
}

function fitFrame(frame) {
  const content = frame.contentDocument?.body?.childElementCount && frame.contentDocument.documentElement;
  if (!content) return;
  frame.parentElement.querySelector(".loading")?.remove();
  new ResizeObserver(() => (frame.style.height = `${content.offsetHeight + 2}px`)).observe(content);
}

function showNews(justSent) {
  const alert = document.querySelector("[role=alert]");
  const news = alert ?? (justSent ? document.querySelector(".result") : null);
  if (!news) return;
  const { top } = news.getBoundingClientRect();
  if (top < 0 || top > innerHeight * 0.6) news.scrollIntoView();
  ((alert && document.querySelector("[aria-invalid]")) ?? news).focus({ preventScroll: true });
}

// A form that was posted and refused comes back at an address that says nothing of it.
const refused = document.querySelector("form[data-state][data-posted]");
if (refused && addressOf(refused)) history.replaceState(null, "", addressOf(refused));
drawnFor = location.search;

const justSent = sessionStorage.getItem(JUST_SENT);
sessionStorage.removeItem(JUST_SENT);
if (justSent) history.scrollRestoration = "manual";
showNews(justSent);
addEventListener("pagehide", () => (history.scrollRestoration = "auto"));

if (document.querySelector("#progress")) setTimeout(poll, POLL_MS);
document.querySelectorAll(FILE_INPUT).forEach(nameFile);
for (const frame of document.querySelectorAll("iframe")) {
  frame.addEventListener("load", () => fitFrame(frame));
  fitFrame(frame);
}
