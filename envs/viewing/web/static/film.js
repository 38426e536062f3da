// Undoes the packing of film.py. Frames share their equal parts, so `===` tells what has changed.

const readGroup = ([key, shapes, at, label, seat, action]) => ({ key, shapes, at, label, seat, action });

function readFrames(film) {
  const groups = film.groups.map(readGroup);
  const panels = film.panels.map(([name, width, height, parts]) => ({
    name,
    width,
    height,
    groups: parts.map((number) => groups[number]),
  }));
  const readSheet = (numbers) => numbers.map((number) => film.sections[number]);
  const readRemark = ([seat, deed, quote, sheet]) => ({ seat, deed, quote, sheet: readSheet(sheet) });
  return film.frames.map((frame) => ({
    time: frame.time,
    thinkers: frame.thinkers,
    // A long game has many frames, so the rest is read only when it is shown.
    scene: (view) => ({ headline: frame.scenes[view][0], panels: frame.scenes[view][1].map((number) => panels[number]) }),
    inspector: (seat) => readSheet(frame.inspectors[seat]),
    remarks: (viewer) => (frame.seat_remarks[viewer] ?? frame.remarks).map(readRemark),
  }));
}
