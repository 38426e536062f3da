// Starts the viewer on the film that the page holds.

const bytes = Uint8Array.from(atob(byId("film").textContent), (letter) => letter.charCodeAt(0));
const unzipped = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
new Viewer(await new Response(unzipped).json()).seek(0);
