// Lets a person play: shows the server's menu (menu.py) at the last step, and sends their choice back.

const MOST_IN_A_LIST = 20; // a field with more values gets a slider
const HURRY = 2; // the others' moves run this much faster than in a replay

async function ask(path, move) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(move) };
  const response = await fetch(path, move && post).catch(() => {
    throw new Error("The server has stopped. The game is saved, and can be resumed.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/** Items that start with a heading, as rows under their headings. */
function underHeadings(items, draw) {
  const headings = new Set(items.map(([heading]) => heading));
  return [...headings].flatMap((heading) => [
    heading && html("h3", {}, heading),
    html("div", { class: "choices" }, ...items.filter((item) => item[0] === heading).map(draw)),
  ]);
}

function drawField([heading, label, most, start]) {
  const name = `${heading} ${label}`.trim();
  if (most <= MOST_IN_A_LIST) {
    const options = Array.from({ length: most + 1 }, (_, count) => html("option", {}, String(count)));
    const list = html("select", { name, "aria-label": name }, ...options);
    list.value = start;
    return html("label", { class: "field" }, label, list);
  }
  const range = { min: 0, max: most, value: start };
  const number = html("input", { type: "number", name, "aria-label": name, ...range });
  const slider = html("input", { type: "range", "aria-label": "Slider", ...range });
  number.oninput = () => (slider.value = number.value);
  slider.oninput = () => (number.value = slider.value);
  return html("div", { class: "field amount" }, label, slider, number);
}

class Seat {
  #step = null; // the one that the person must answer; null while a move is on its way

  constructor(news) {
    this.viewer = new Viewer(news.film);
    this.viewer.pace *= HURRY;
    this.viewer.onAction = (action) => this.#send(action);
    this.viewer.onShow = () => this.#showMenuIfDue();
    this.catchUp = html("button", { onclick: () => this.viewer.seek(this.viewer.last) }, "Skip to the present");
    this.#hear(news);
    this.viewer.seek(this.viewer.last);
  }

  #hear({ step, menu, file }) {
    const [prompt, buttons, form, spots] = menu ?? [`The game is over. Its replay is ${file}.`, [], null, []];
    const drawButton = ([, label, action]) => html("button", { onclick: () => this.#send(action) }, label);
    this.menu = html("div", {}, html("h2", {}, prompt), ...underHeadings(buttons, drawButton), form && this.#drawForm(form));
    this.viewer.spots = spots.map(readGroup);
    this.#step = step;
  }

  #drawForm([submit, fields, actions, hint]) {
    const onsubmit = (event) => {
      event.preventDefault();
      const action = actions[[...new FormData(event.target).values()].join()];
      if (action === undefined) byId("message").textContent = hint;
      else this.#send(action);
    };
    return html("form", { onsubmit }, ...underHeadings(fields, drawField), html("button", { class: "primary" }, submit));
  }

  #showMenuIfDue() {
    const due = this.viewer.step === this.viewer.last ? this.menu : this.catchUp;
    if (byId("menu").firstChild !== due) byId("menu").replaceChildren(due);
  }

  async #send(action) {
    const step = this.#step;
    if (step === null) return;
    this.#step = null;
    byId("controls").ariaBusy = true;
    byId("message").textContent = "";
    try {
      const news = await ask("move", { step, action });
      this.viewer.extend(news.film);
      this.#hear(news);
      this.viewer.seek(news.film.first);
      if (this.viewer.step < this.viewer.last) this.viewer.play();
    } catch (error) {
      this.#step = step;
      byId("message").textContent = error.message;
    }
    byId("controls").ariaBusy = false;
  }
}

byId("controls").hidden = false;
new Seat(await ask("game"));
