// The review page: which address shows which view, and the keys that work everywhere.

import { startFrame } from "./frame.js";
import { showHelp } from "./help.js";
import { undoLatest } from "./judging/saving.js";
import { bindKeys } from "./keys.js";
import { startPolling } from "./overview.js";
import { go, startRouter } from "./router.js";
import { browseView } from "./views/browse.js";
import { disputesView } from "./views/disputes.js";
import { flagsView } from "./views/flags.js";
import { historyView } from "./views/history.js";
import { patternView } from "./views/pattern.js";
import { patternsView } from "./views/patterns.js";
import { progressView } from "./views/progress.js";
import { queueView } from "./views/queue.js";
import { traceView } from "./views/trace.js";

function search() {
  const box = document.getElementById("search");
  if (box) box.select();
  else go("browse");
}

bindKeys({ "/": search, "?": showHelp, u: undoLatest });
document.getElementById("help").addEventListener("click", showHelp);

startFrame();
startRouter({
  review: queueView,
  trace: traceView,
  browse: browseView,
  flags: flagsView,
  patterns: patternsView,
  pattern: patternView,
  disputes: disputesView,
  history: historyView,
  progress: progressView,
}).then(startPolling);
