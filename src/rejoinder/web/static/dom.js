// Building the page. Text is only ever set as text, whoever wrote it.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

// `key` names a control, so that it keeps the focus when its list is drawn again.
export function button(key, label, onclick, properties = {}) {
  const made = element("button", { type: "button", className: "plain small", onclick, ...properties }, label);
  made.dataset.key = key;
  return made;
}

// What has not changed is left alone, so that a click or a selection in it is not broken off.
export function redraw(container, children) {
  const wanted = children.filter(Boolean);
  const shown = container.children;
  if (wanted.length === shown.length && wanted.every((child, at) => child.isEqualNode(shown[at]))) return;
  const focused = container.contains(document.activeElement) && document.activeElement.dataset.key;
  container.replaceChildren(...wanted);
  if (focused) container.querySelector(`[data-key="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
}

// Setting a value anew would move the caret.
export function fill(field, value) {
  if (field.value !== value) field.value = value;
}

export function onSubmit(form, action) {
  form.onsubmit = (event) => {
    event.preventDefault();
    action(event.submitter);
  };
  form.onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  };
}

export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
