// Keeps what the person has typed and not sent, across a reload and a restart of the inbox.

/** @type {Map<string, string>} what the browser refused to store, which lasts only as long as the tab */
const unstored = new Map();
/** @type {WeakMap<EventTarget, {key: string, onChange?: () => void}>} */
const bindings = new WeakMap();

/**
 * @param {string} key
 * @returns {string} "" if nothing is stored
 */
export function recall(key) {
  try {
    return unstored.get(key) ?? localStorage.getItem(key) ?? "";
  } catch {
    return ""; // storage is turned off
  }
}

/**
 * @param {string} key
 * @param {string} value "" removes it
 */
export function remember(key, value) {
  try {
    if (value) localStorage.setItem(key, value);
    else localStorage.removeItem(key);
    unstored.delete(key);
  } catch {
    unstored.set(key, value); // storage is turned off, or full
  }
  updateFields(key);
}

/**
 * Stores a field's text under a key. All fields with that key, in any tab, show the same text, so that
 * none sends or overwrites an older one. A read-only field, whose text is sent or on its way, is left alone.
 * @param {HTMLTextAreaElement} field
 * @param {string} key
 * @param {() => void} [onChange] is called when the text changes, here or elsewhere
 */
export function bind(field, key, onChange) {
  field.value = recall(key);
  field.oninput = () => {
    remember(key, field.value);
    onChange?.();
  };
  bindings.set(field, { key, onChange });
}

/** @param {string} key */
function updateFields(key) {
  for (const field of document.querySelectorAll("textarea")) {
    const binding = bindings.get(field);
    if (binding?.key !== key || field.readOnly || field.value === recall(key)) continue;
    field.value = recall(key);
    binding.onChange?.();
  }
}

addEventListener("storage", ({ key }) => key && updateFields(key));
