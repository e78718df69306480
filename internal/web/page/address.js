// The address of what the page shows: #PROJECT/VIEW/ID?QUERY. It is the page's
// only navigation state, so reload, Back and a copied link all show the same.

/** @typedef {{project: string, view: string, id: string, query: Record<string, string>}} Address */
/**
 * Where to go. The project and the view default to the present ones, the id and the query to none.
 * An empty value in the query is left out, so `{...place, query: {...place.query, state: ""}}` drops one filter.
 * @typedef {Partial<Address>} Target
 */

const projectId = /^[0-9a-f]{8,}$/;

/** @returns {Address} the present address. Its project and view are empty if it names none. */
export function address() {
  const [path, ...search] = location.hash.slice(1).split("?");
  const parts = path.split("/");
  const project = projectId.test(parts[0]) ? (parts.shift() ?? "") : "";
  const [view = "", id = ""] = parts;
  // Unlike decodeURIComponent, URLSearchParams takes a malformed escape.
  return { project, view, id: new URLSearchParams(`id=${id}`).get("id") ?? "", query: Object.fromEntries(new URLSearchParams(search.join("?"))) };
}

/**
 * @param {Target} target
 * @returns {string}
 */
export function href({ project = address().project, view = address().view, id = "", query = {} }) {
  const search = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value)));
  return `#${[project, view, encodeURIComponent(id.toWellFormed())].filter(Boolean).join("/")}${search && `?${search}`}`;
}

/**
 * Goes to an address, as a link does.
 * @param {Target} target
 */
export function go(target) {
  location.hash = href(target);
}

/**
 * Goes to an address and adds no step for Back, as a search box does at each key.
 * @param {Target} target
 */
export function replace(target) {
  location.replace(href(target));
}
