// Lets a person play: shows the server's menu at the last step, and sends their choice back.

const HURRY = 2; // the others' moves run this much faster than in a replay
const SETTLE_MS = 400; // a new menu takes no choice for this long, since a click so soon was aimed at the one before

class Refusal extends Error {}

async function ask(path, move) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(move) };
  const response = await fetch(path, move && post);
  const answer = await response.json();
  if (!response.ok) throw new Refusal(answer.error);
  return answer;
}

class Seat {
  #news; // the latest from the server
  #menus = []; // the server's menu, and then each follow-up of a move that is being put together
  #spots = [];
  #ready = false; // whether a choice would be taken
  #settling = null;
  #keyed = null; // the last choice, if it was made with the keyboard
  #skip = html("button", { onclick: () => this.viewer.seek(this.viewer.last) }, "Skip to the present");

  constructor(news) {
    this.viewer = new Viewer(news.film);
    this.viewer.pace *= HURRY;
    this.viewer.onAction = this.#ifMeant((action) => this.#send([action]));
    this.viewer.onShow = () => this.#showWhatIsDue();
    // A key that is held down is one choice.
    const heldDown = (event) => event.repeat && ["Enter", " "].includes(event.key);
    const stop = (event) => (event.preventDefault(), event.stopPropagation());
    document.addEventListener("keydown", (event) => heldDown(event) && stop(event), { capture: true });
    this.#hear(news);
    this.viewer.seek(this.viewer.last);
  }

  #hear(news) {
    const [prompt, buttons, form, spots] = news.menu ?? [`The game is over.\n${news.whereabouts}`, [], null, []];
    const choices = drawButtons(buttons, news.hints, this.#ifMeant((action) => this.#send([action])));
    const begin = this.#ifMeant((action, words) => this.#goOn([action], [words]));
    this.#news = news;
    this.#menus = [html("div", {}, ...drawPrompt(prompt), ...choices, form && drawForm(form, begin))];
    this.#spots = spots.map(readGroup);
    if (!news.saved) byId("message").textContent = `${news.whereabouts} Reload the page to try again.`;
  }

  /** Wraps what a control does, so that it ignores a double click's second half and a menu that has just changed. */
  #ifMeant(act) {
    return (action, event, words) => {
      if (!this.#ready || event.detail > 1) return;
      this.#keyed = event.detail ? null : (event.currentTarget.dataset.choice ?? "");
      byId("message").textContent = "";
      act(action, words);
    };
  }

  /** Ask the next follow-up to these actions. Nothing is sent until the last is answered. */
  #goOn(actions, words) {
    const next = this.#news.follow_ups[actions.length - 1];
    if (!next) return this.#send(actions);
    const [prompt, buttons] = next;
    const label = (action) => buttons.find((button) => button[2] === action)[1];
    const choose = this.#ifMeant((action) => this.#goOn([...actions, action], [...words, `${label(action)}.`]));
    const ways = drawButtons([["", "Back", actions.length], ["", "Cancel", 0]], {}, this.#ifMeant((kept) => this.#back(kept)));
    const parts = [...drawPrompt(`${prompt}\n${words.join(" ")}`), ...drawButtons(buttons, {}, choose)];
    this.#menus.push(html("div", {}, ...parts, html("div", { class: "ways" }, ...ways)));
    this.#showWhatIsDue();
  }

  /** Keep so many menus. With none, the form starts afresh. */
  #back(kept) {
    if (!kept) this.#menus[0].querySelector("form").reset();
    this.#menus.length = Math.max(kept, 1);
    this.#showWhatIsDue();
  }

  #showWhatIsDue() {
    const due = this.viewer.step === this.viewer.last ? this.#menus.at(-1) : this.#skip;
    if (byId("menu").firstChild === due) return;
    const hadFocus = document.activeElement === document.body || byId("controls").contains(document.activeElement);
    byId("menu").replaceChildren(due);
    if (hadFocus) this.#focus();
    this.#setReady(due === this.#skip);
    if (due !== this.#skip) this.#settling = setTimeout(() => this.#setReady(true), SETTLE_MS);
  }

  #setReady(ready) {
    clearTimeout(this.#settling);
    this.#ready = ready;
    byId("menu").ariaDisabled = !ready;
    const spots = ready && this.#menus.length === 1 ? this.#spots : [];
    if (spots.length === this.viewer.spots.length) return;
    this.viewer.spots = spots;
    this.viewer.redraw();
    if (document.activeElement === document.body || document.activeElement === byId("controls")) this.#focus();
  }

  /** At the keyboard, the same choice stays at hand. Otherwise the focus rests where no key makes a move. */
  #focus() {
    const controls = [...byId("menu").querySelectorAll("button")];
    const same = controls.find((control) => control === this.#skip || control.dataset.choice === this.#keyed);
    const spot = controls.length ? null : document.querySelector(`[data-key="${this.#spots[0]?.key}"]`);
    ((this.#keyed !== null && (same ?? spot)) || byId("controls")).focus({ preventScroll: true });
  }

  async #send([action, ...then]) {
    const { step, position } = this.#news;
    this.#setReady(false);
    byId("controls").ariaBusy = true;
    try {
      const news = await ask("move", { step, position, action, then });
      this.viewer.extend(news.film);
      this.#hear(news);
      this.viewer.seek(news.film.first);
      if (this.viewer.step < this.viewer.last) this.viewer.play();
    } catch (error) {
      await this.#recover(error);
    }
    byId("controls").ariaBusy = false;
  }

  /** Say what went wrong. If the game is no longer where this page has it, start afresh from the server's. */
  async #recover(error) {
    const message = error instanceof Refusal ? error.message : `The server did not answer. ${this.#news.whereabouts}`;
    const news = await ask("game").catch(() => this.#news);
    if (news.position !== this.#news.position) {
      history.replaceState({ message }, "");
      return location.reload();
    }
    byId("message").textContent = message;
    this.#setReady(true);
  }
}

byId("controls").hidden = false;
byId("message").textContent = history.state?.message ?? "";
history.replaceState(null, "");
new Seat(await ask("game"));
