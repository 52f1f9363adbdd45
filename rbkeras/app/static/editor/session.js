// The photo in the editor, and the edits that are sent for it, one at a time, with undo and redo.

import { address, get, post, request } from "../api.js";
import { currentPlace, toPhoto } from "../places.js";
import { complain, hideToast, say } from "../toast.js";

// Each step is a photo's name, and its revision before and after. They outlast a reload of this tab.
const storeKey = `steps ${location.pathname}`;
const steps = JSON.parse(sessionStorage.getItem(storeKey)) ?? { undo: [], redo: [] };
const KEPT_STEPS = 200;

export class Session {
  photo = null;
  picture = null; // the address of its pixels
  selected = [];
  pending = 0;
  closed = false;
  #turn = Promise.resolve();

  /** `onChange` is told whether it is now another photo. */
  constructor(onChange) {
    this.onChange = onChange;
  }

  can = (way) => steps[way].length > 0;

  #inTurn(work) {
    this.pending += 1;
    const done = this.#turn.then(work).finally(() => {
      this.pending -= 1;
      if (this.photo && !this.closed) this.onChange(false);
    });
    this.#turn = done.catch(() => {});
    return done;
  }

  /** The photo that the address names once its turn has come: an earlier step may have moved on. */
  open = () => this.#inTurn(() => this.closed || this.#load(currentPlace().name));

  /** The picture is at hand before anything is shown, so that outlines never lie over another photo. */
  async #load(name) {
    if (name === this.photo?.name) return this.#take(await get("photo", { name }));
    const pixels = request(address("picture", { name, full: 1 })).then(
      (response) => response.blob(),
      () => null,
    );
    const [photo, blob] = await Promise.all([get("photo", { name }), pixels]);
    const picture = blob && URL.createObjectURL(blob);
    if (picture) await Object.assign(new Image(), { src: picture }).decode();
    if (this.picture) URL.revokeObjectURL(this.picture);
    Object.assign(this, { photo, picture, selected: [] });
    if (!this.closed) this.onChange(true);
  }

  #take(photo) {
    const saved = (shown) => shown.revision?.split("-")[0];
    if (saved(photo) !== saved(this.photo) || photo.shapes.length < this.photo.shapes.length) this.selected = [];
    this.photo = photo;
  }

  async #goTo(name) {
    if (name === this.photo.name || this.closed) return;
    await this.#load(name);
    if (!this.closed) history.pushState(null, "", toPhoto(name));
  }

  /** Gives the new revision, or nothing if the change was not saved. */
  async #send(change) {
    const name = this.photo.name;
    try {
      this.#take(await post("edit", change, { name }));
      hideToast();
      return this.photo.revision;
    } catch (error) {
      complain(`Not saved: ${error.message}`);
      await this.#load(name).catch(() => {});
    }
  }

  async #edit(change) {
    const before = change.revision ?? this.photo.revision;
    const after = await this.#send({ ...change, revision: before });
    if (after && after !== before) {
      steps.undo = [...steps.undo.slice(-KEPT_STEPS), { name: this.photo.name, before, after }];
      steps.redo = [];
      sessionStorage.setItem(storeKey, JSON.stringify(steps));
    }
    return after;
  }

  /** An edit of selected outlines is tied to the revision that she saw. One that adds something is not. */
  edit(change) {
    const { name, revision } = this.photo;
    const tied = change.shapes ? { ...change, revision } : change;
    const keepsSelection = ["draw", "reshape", "outline", "merge", "relabel"].includes(change.action);
    return this.#inTurn(async () => {
      if (name !== this.photo.name) return complain("Not saved: another photo had been opened meanwhile.");
      if ((await this.#edit(tied)) && keepsSelection) {
        const made = change.action === "relabel" ? change.shapes.length : 1;
        this.selected = [...this.photo.shapes.keys()].slice(-made);
      }
    });
  }

  /** `action` is accept or reject. A second press must not judge the next photo unseen. */
  judge(action) {
    const name = this.photo.name;
    return this.#inTurn(async () => {
      if (name !== this.photo.name || !(await this.#edit({ action }))) return;
      say(`${action === "accept" ? "Accepted" : "Rejected"} ${name}. Z takes that back.`);
      await this.#step("review");
    });
  }

  step = (way) => this.#inTurn(() => this.#step(way));

  async #step(way) {
    const { name } = await get("step", { name: this.photo.name, way });
    if (name) await this.#goTo(name);
    else
      say(
        way === "review"
          ? "No other photo waits for review."
          : `That was the ${way === "next" ? "last" : "first"} photo.`,
      );
  }

  /** `way` is undo or redo. A step that was made on another photo brings that photo up. */
  revisit(way) {
    return this.#inTurn(async () => {
      const step = steps[way].at(-1);
      if (!step) return say(`There is nothing to ${way}.`);
      const [revision, to] = way === "undo" ? [step.after, step.before] : [step.before, step.after];
      const isThere = await this.#goTo(step.name).then(
        () => true,
        () => false,
      );
      steps[way].pop();
      if (isThere && (await this.#send({ action: "restore", revision, to })))
        steps[way === "undo" ? "redo" : "undo"].push(step);
      sessionStorage.setItem(storeKey, JSON.stringify(steps));
    });
  }
}
