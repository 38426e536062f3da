// The page around a film: the picture, the log, the inspector, and the controls that move through time.

const LOGGED_REMARKS = 40;
const LEAP = 10;

class Viewer {
  frames = [];
  step = 0;
  spots = []; // further groups on the first panel, at the last step only
  onAction = () => {};
  onShow = () => {};

  #panels = [];
  #timer = null;
  #inspected = null; // a seat, with the sheet of one remark if that is what was opened
  #logged = new Map();

  constructor(film) {
    this.cast = film.cast;
    this.pace = film.pace;
    this.extend(film);
    this.#offerViews(film.views);
    this.#listen();
    const { panels } = this.frames[0].scenes[0];
    for (const panel of panels) {
      const view = new PanelView(panel, (group) => this.#pick(group));
      byId(panel.width === panels[0].width ? "stage" : "side").append(view.node);
      this.#panels.push(view);
    }
  }

  get last() {
    return this.frames.length - 1;
  }

  extend(film) {
    this.frames = [...this.frames.slice(0, film.first), ...readFrames(film)];
    byId("scrubber").max = this.last;
  }

  /** Jump to a step, and stay there. */
  seek(step) {
    this.pause();
    this.#show(step);
  }

  play() {
    this.pause();
    const seconds = 1 / (this.pace * byId("speed").value);
    this.#setPlaying(seconds);
    this.#timer = setInterval(() => (this.step < this.last ? this.#show(this.step + 1) : this.pause()), 1000 * seconds);
  }

  pause() {
    clearInterval(this.#timer);
    this.#timer = null;
    this.#setPlaying(0);
  }

  #setPlaying(secondsAStep) {
    document.body.style.setProperty("--glide", `${Math.min(secondsAStep, 0.3)}s`);
    byId("play").classList.toggle("playing", secondsAStep > 0);
    byId("play").ariaLabel = secondsAStep ? "Pause" : "Play";
  }

  #toggle() {
    if (this.#timer) return this.pause();
    if (this.step === this.last) this.#show(0);
    this.play();
  }

  #changeSpeed(by) {
    const speed = byId("speed");
    speed.selectedIndex = Math.min(Math.max(speed.selectedIndex + by, 0), speed.length - 1);
    if (this.#timer) this.play();
  }

  #offerViews(views) {
    const name = (seat) => (seat === null ? "everyone" : this.cast[seat].name);
    byId("view").append(...views.map((seat) => html("option", {}, name(seat))));
    byId("views").hidden = views.length < 2;
  }

  #listen() {
    byId("play").onclick = () => this.#toggle();
    byId("back").onclick = () => this.seek(this.step - 1);
    byId("forward").onclick = () => this.seek(this.step + 1);
    byId("scrubber").oninput = (event) => this.seek(event.target.valueAsNumber);
    byId("speed").onchange = () => this.#changeSpeed(0);
    byId("view").onchange = () => this.#show(this.step);
    byId("close").onclick = () => this.#inspect(null);
    const keys = {
      " ": () => this.#toggle(),
      ArrowLeft: (event) => this.seek(this.step - (event.shiftKey ? LEAP : 1)),
      ArrowRight: (event) => this.seek(this.step + (event.shiftKey ? LEAP : 1)),
      Home: () => this.seek(0),
      End: () => this.seek(this.last),
      "+": () => this.#changeSpeed(1),
      "-": () => this.#changeSpeed(-1),
      Escape: () => this.#inspect(null),
    };
    document.onkeydown = (event) => {
      const taken = event.target.closest(event.key === " " ? "button, select, form" : "select, form");
      if (taken || event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
      event.preventDefault();
      keys[event.key](event);
    };
  }

  #pick({ seat, action }) {
    if (action === null) this.#inspect({ seat });
    else this.onAction(action);
  }

  #inspect(inspected) {
    this.#inspected = inspected;
    this.#show(this.step);
  }

  #show(step) {
    step = Math.min(Math.max(step, 0), this.last);
    if (step !== this.step && this.#inspected) this.#inspected = { seat: this.#inspected.seat };
    this.step = step;
    const { headline, panels } = this.frames[step].scenes[byId("view").selectedIndex];
    byId("headline").textContent = headline;
    byId("scrubber").value = step;
    byId("position").value = `${step} / ${this.last}`;
    panels.forEach(({ groups }, index) => {
      const spots = index === 0 && step === this.last ? this.spots : [];
      this.#panels[index].show([...groups, ...spots], this.#inspected?.seat);
    });
    this.#showInspector();
    this.#showLog();
    this.onShow();
  }

  #showInspector() {
    byId("inspector").hidden = !this.#inspected;
    if (!this.#inspected) return;
    const { seat, sheet = this.frames[this.step].inspectors[seat] } = this.#inspected;
    const nothing = html("p", { class: "note" }, "This seat has nothing to explain here.");
    byId("inspected").replaceChildren(drawBadge(this.cast[seat].badge), this.cast[seat].name);
    byId("sheet").replaceChildren(...(sheet.length ? sheet.map(drawSection) : [nothing]));
  }

  #showLog() {
    const logged = new Map();
    for (let step = this.step; step > 0 && logged.size < LOGGED_REMARKS; step--) {
      for (const remark of this.frames[step].remarks) {
        const item = this.#logged.get(remark) ?? this.#drawRemark(remark);
        item.classList.toggle("latest", step === this.step);
        logged.set(remark, item);
      }
    }
    this.#logged = logged;
    byId("log").replaceChildren(...logged.values());
  }

  #drawRemark({ seat, deed, quote, sheet }) {
    const { name, badge } = this.cast[seat];
    const explain = () => {
      this.pause();
      this.#inspect({ seat, sheet });
    };
    return html(
      "li",
      {},
      drawBadge(badge),
      html("p", {}, html("b", {}, name), ` ${deed}`, quote && html("q", {}, quote)),
      sheet.length ? html("button", { onclick: explain }, "Why?") : null,
    );
  }
}
