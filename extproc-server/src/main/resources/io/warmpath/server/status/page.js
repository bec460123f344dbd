// Fetches the page again and changes only what differs, so that scrolling, focus and selections stay.
const PERIOD_MS = 2000;
const TIMEOUT_MS = 3000;
const LONGEST_HOLD_MS = 10000;
const updatedAt = new Map();

function update(shown, fresh) {
  if (shown.isEqualNode(fresh)) {
    return;
  }
  if (shown.nodeType !== Node.ELEMENT_NODE || shown.nodeName !== fresh.nodeName) {
    shown.replaceWith(fresh);
    return;
  }
  shown.getAttributeNames().filter(name => !fresh.hasAttribute(name)).forEach(name => shown.removeAttribute(name));
  fresh.getAttributeNames().forEach(name => shown.setAttribute(name, fresh.getAttribute(name)));
  const before = [...shown.childNodes];
  const after = [...fresh.childNodes];
  after.forEach((child, i) => i < before.length ? update(before[i], child) : shown.append(child));
  before.slice(after.length).forEach(child => child.remove());
}

// Rows should not move under someone who is about to follow or copy one, but they must not go stale either.
function isInUse(part) {
  const selection = getSelection();
  return performance.now() - (updatedAt.get(part) ?? 0) < LONGEST_HOLD_MS
    && (part.querySelector('a:focus, a:hover') || (!selection.isCollapsed && part.contains(selection.anchorNode)));
}

async function refresh() {
  const stale = document.getElementById('stale');
  try {
    const response = await fetch(location.origin + location.pathname + location.search, {signal: AbortSignal.timeout(TIMEOUT_MS)});
    if (!response.ok) {
      throw new Error(response.status);
    }
    const page = new DOMParser().parseFromString(await response.text(), 'text/html');
    for (const part of document.querySelectorAll('[data-live]')) {
      if (part.dataset.live !== 'unless-in-use' || !isInUse(part)) {
        update(part, page.getElementById(part.id));
        updatedAt.set(part, performance.now());
      }
    }
    document.title = page.title;
    stale.textContent = '';
  } catch {
    if (!stale.textContent) {
      stale.textContent = `Stale: Warmpath has not answered since ${document.getElementById('time').textContent}. Trying again.`;
      document.title = 'Stale · Warmpath';
    }
  }
  setTimeout(refresh, PERIOD_MS);
}

setTimeout(refresh, PERIOD_MS);
