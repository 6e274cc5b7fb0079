// The TDMA timeline: a row for each cluster, and in each slot the fates of its packets that round.

const MOST_CLUSTERS = 10;
const FATES = { arrived: "Arrived", lost: "Lost", collided: "Collided", dropped: "Dropped" };

// Dropped: due but never sent, or received and then left out of the aggregate.
function fatesOfLink(row) {
  const [sent, received] = [links.sent[row], links.received[row]];
  const kept = links.kept[row] ? received : 0;
  const failed = links.collided[row] ? "collided" : "lost";
  return { arrived: kept, [failed]: sent - received, dropped: links.due[row] - sent + received - kept };
}

function fatesOfUplink(row) {
  const [sent, received] = [uplinks.sent[row], uplinks.received[row]];
  return { arrived: received, lost: sent - received, dropped: uplinks.due[row] - sent };
}

function slotOf(node, who, fates, known, style) {
  const found = Object.keys(FATES)
    .map((fate) => [fate, sum(fates, (each) => each[fate] ?? 0)])
    .filter(([, count]) => count);
  const parts = (known ? found : [["planned", 1]]).map(([fate, count]) =>
    make("i", { className: fate, style: `flex:${count}` }),
  );
  const title = known ? `${who}: ${found.map(([fate, count]) => `${count} ${fate}`).join(", ") || "silent"}` : who;
  const slot = make("div", { className: "slot", title, style }, ...parts);
  slot.dataset.node = node;
  return slot;
}

function clusterRow(round, head, rows, slots) {
  const up = round.uplinkOf.get(head), members = uplinks.members[up] ?? 0;
  const at = (slot) => `${(100 * slot) / slots}%`;
  const track = make("div", { className: "track" });
  const remark = (text, slot, alarm) =>
    track.append(make("span", { className: alarm ? "remark alarm" : "remark", style: `left:${at(slot)}` }, text));
  track.append(make("div", { className: "frame", style: `width:${at(members)}` }));

  const bySlot = Map.groupBy(rows.filter((row) => links.scheduled[row]), (row) => links.slot[row]);
  for (const [number, sharing] of bySlot) {
    const senders = sharing.map((row) => links.identity[row]);
    const who = `Slot ${number}, node ${senders.join(", ")}`;
    const style = `left:${at(number - 1)};width:${at(1)}`;
    const slot = slotOf(senders[0], who, sharing.map(fatesOfLink), state.phase >= SEND, style);
    Object.assign(slot.dataset, { head, slot: number });
    slot.classList.toggle("chosen", senders.some((name) => name === state.node || nodeOf(name) === state.node));
    if (sharing.length === 1 && view.trackWidth / slots > 0.42 * view.rem * `${senders[0]}`.length + 2) {
      slot.append(make("b", {}, senders[0]));
    }
    track.append(slot);
    const room = !bySlot.has(number + 1) && (members - number) * view.trackWidth > 8 * view.rem * slots;
    if (sharing.length > 1 && room && bySlot.size === 1) remark(`${sharing.length} nodes in one slot`, number, true);
  }
  const end = members + data.spare_slots;
  if (up !== undefined) {
    const style = `left:${at(members)};width:${at(data.spare_slots)}`;
    const slot = slotOf(head, `Head ${head} sends on`, [fatesOfUplink(up)], state.phase === FORWARD, style);
    slot.classList.add("up");
    if ((view.trackWidth * data.spare_slots) / slots > 3 * view.rem) slot.append(make("b", {}, "head"));
    Object.assign(slot.dataset, { head, slot: members + 1 });
    track.append(slot);
    const [sent, due] = [uplinks.sent[up], uplinks.due[up]];
    const text = state.phase === FORWARD ? `sent ${sent} of ${due}` : counted(uplinks.frames[up], "frame");
    remark(members ? text : `${text}, alone`, end, state.phase === FORWARD && sent < due);
  } else remark("died in the set-up", 0, true);
  const button = make("button", { ariaPressed: head === state.node }, `Head ${head}`);
  button.dataset.node = head;
  return make("div", { className: "cluster" }, button, track);
}

function axisRow(slots) {
  const seconds = slots * data.slot_s, unit = 10 ** Math.floor(Math.log10(seconds / 3));
  const gap = unit * [5, 2, 1].find((times) => times * unit <= seconds / 3 + 1e-9);
  const axis = make("div", { className: "track axis" });
  for (let time = 0; time < 0.88 * seconds; time += gap) {
    axis.append(make("span", { style: `left:${(100 * time) / seconds}%` }, `${figure(time)} s`));
  }
  return make("div", { className: "cluster" }, make("span"), axis);
}

function drawSchedule(round) {
  const note = (text) => ($("schedule-note").textContent = text);
  if (!round.heads.length || state.phase < SCHEDULE) {
    const text = round.heads.length ? "The heads send their schedules in phase 4." : "No heads, so no schedule: all send direct.";
    $("clusters").replaceChildren(make("p", { className: "waiting note" }, text));
    $("pages").hidden = true;
    return note("");
  }
  const pages = Math.ceil(round.heads.length / MOST_CLUSTERS);
  state.page ??= Math.floor(Math.max(round.heads.indexOf(headOf(round, state.node)), 0) / MOST_CLUSTERS);
  state.page = Math.max(0, Math.min(state.page, pages - 1));
  const first = state.page * MOST_CLUSTERS, heads = round.heads.slice(first, first + MOST_CLUSTERS);
  $("pages").hidden = pages < 2;
  $("page").textContent = `Clusters ${first + 1} to ${first + heads.length} of ${round.heads.length}`;
  const longest = Math.max(...heads.map((head) => uplinks.members[round.uplinkOf.get(head)] ?? 0));
  view.trackWidth = $("clusters").clientWidth - 5.6 * view.rem;
  // Leave room on the right for what each head sent on.
  const slots = (longest + data.spare_slots) / Math.max(0.4, 1 - (6.8 * view.rem) / view.trackWidth);
  const byHead = Map.groupBy(round.links, (row) => links.head[row]);
  const focused = $("clusters").contains(document.activeElement);
  $("clusters").replaceChildren(
    ...heads.map((head) => clusterRow(round, head, byHead.get(head) ?? [], slots)),
    axisRow(slots),
  );
  if (focused) $("clusters").querySelector("[aria-pressed=true]")?.focus();
  note("Members send in turn, then the head. The frame repeats, and each slot sums its packets over the round.");
}

function markSlots(round) {
  for (const slot of $("clusters").querySelectorAll(".slot")) {
    slot.classList.toggle("now", state.phase === SEND && sendsNow(round, +slot.dataset.head, +slot.dataset.slot));
  }
}
