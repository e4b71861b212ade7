// Selecting by mouse, pen or finger.

/**
 * Calls `select(target, extending)` for a click or a drag, and `tap(target)` for a finger that stays on one target.
 * `targetAt(x, y)` gives what is at a point of the window, or undefined. A finger that scrolls selects nothing.
 */
export function selectByPointer(area, { targetAt, select, tap = select }) {
  let drag = null;

  function begin({ clientX, clientY, pointerType, shiftKey }) {
    const target = targetAt(clientX, clientY);
    drag = target === undefined ? null : { last: target, mayBeTap: pointerType === "touch" };
    if (drag && !drag.mayBeTap) select(target, shiftKey);
  }

  function extend({ clientX, clientY }) {
    const target = targetAt(clientX, clientY);
    if (target === undefined || target === drag.last) return;
    if (drag.mayBeTap) select(drag.last, false);
    drag = { last: target, mayBeTap: false };
    select(target, true);
  }

  area.addEventListener("pointerdown", (event) => event.button === 0 && begin(event));
  area.addEventListener("pointermove", (event) => {
    if (event.buttons !== 1) drag = null;
    else if (drag) extend(event);
    // A drag that began elsewhere selects from where it comes in, and never from the old cursor.
    else begin(event);
  });
  area.addEventListener("pointerup", () => {
    if (drag?.mayBeTap) tap(drag.last, false);
    drag = null;
  });
  area.addEventListener("pointercancel", () => (drag = null));
  // A browser would take a quick swipe for a fling, and use up the next tap to stop it.
  area.addEventListener("touchmove", (event) => drag && !drag.mayBeTap && event.cancelable && event.preventDefault(), { passive: false });
  // The focus stays where the editor puts it.
  area.addEventListener("mousedown", (event) => event.preventDefault());
}
