// Starts the viewer on the film that the page holds.

const bytes = Uint8Array.from(atob(byId("film").textContent), (letter) => letter.charCodeAt(0));
const unzipped = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
const film = await new Response(unzipped).json();
byId("rules").open = film.start === 0;
new Viewer(film).seek(film.start);
