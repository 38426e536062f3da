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
  return film.frames.map((frame) => ({
    scenes: frame.scenes.map(([headline, parts]) => ({ headline, panels: parts.map((number) => panels[number]) })),
    inspectors: frame.inspectors.map(readSheet),
    remarks: frame.remarks.map(([seat, deed, quote, sheet]) => ({ seat, deed, quote, sheet: readSheet(sheet) })),
  }));
}
