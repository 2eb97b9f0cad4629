// Keeps what is on screen in step with the latest answer, and otherwise leaves it alone.

/** Returns a test for whether a value differs from the one before. Redrawing loses the focus. */
export function changeDetector() {
  let last;
  return (value) => {
    const before = last;
    last = JSON.stringify(value);
    return last !== before;
  };
}

/** Runs `work(signal)` once typing pauses, and abandons any earlier run. */
export function latestOnly(work, onFailure, leaving, pauseMs = 150) {
  let timer;
  let running = new AbortController();
  const stop = () => {
    clearTimeout(timer);
    running.abort();
  };
  leaving.addEventListener("abort", stop);

  async function now() {
    stop();
    running = new AbortController();
    const { signal } = running;
    try {
      await work(signal);
    } catch (error) {
      if (!signal.aborted) onFailure(error);
    }
  }
  function soon() {
    stop();
    timer = setTimeout(now, pauseMs);
  }
  return { now, soon };
}
