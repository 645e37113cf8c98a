// Keeping the keyboard's place when a view is drawn again.

const nameOf = (element) => element.id || `${element.getAttribute("href")} ${element.ariaLabel ?? element.textContent}`;
const controls = (root, name) => [...root.querySelectorAll("a, button, input, select, summary, [tabindex]")].filter((each) => nameOf(each) === name);

// What finds `element` again, in a new drawing of `root`. It can be kept in the history.
export function placeOf(root, element = document.activeElement) {
  if (!root.contains(element)) return null;
  return { name: nameOf(element), at: controls(root, nameOf(element)).indexOf(element) };
}

// To that place if it is still there, and else to the view's title.
export function focusOn(root, place) {
  const alike = place ? controls(root, place.name) : [];
  const found = alike[place?.at] ?? alike[0];
  found?.focus();
  if (document.activeElement !== found) root.querySelector("[data-start]")?.focus();
  if (!root.contains(document.activeElement)) root.querySelector("h1")?.focus({ preventScroll: true });
}
