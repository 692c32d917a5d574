// Ranking Lab's tracker, and the <ranking-shelf> element.
(() => {
  "use strict";

  /** @typedef {Record<string, unknown>} Fields */
  /** @typedef {{items: Fields[], currency?: string, experiment?: string, arm?: string}} Page */

  const script = document.currentScript;
  if (!(script instanceof HTMLScriptElement) || customElements.get("ranking-shelf")) return;
  const { src, dataset: options } = script;
  const globals = /** @type {Record<string, any>} */ (window);

  const STORED_ID = "ranking-lab-shopper";
  const PARAMETERS = "ranking category period size gender age brand exclude min-price max-price".split(" ");
  /** @type {Record<string, string>} */
  const GA4_TYPES = { view_item: "view", add_to_wishlist: "like", add_to_cart: "cart", remove_from_cart: "uncart" };
  const STYLE = `
    :where(ranking-shelf){display:block}
    :where(.ranking-list){display:grid;grid-template-columns:repeat(auto-fill,minmax(min(9rem,45%),1fr));gap:1rem;margin:0;padding:0;list-style:none}
    :where(.ranking-card){display:grid;gap:.25rem;color:inherit;text-decoration:none;overflow-wrap:anywhere}
    :where(.ranking-card[href]:hover [data-field=name]){text-decoration:underline}
    :where(.ranking-card img){width:100%;aspect-ratio:1;object-fit:cover;border-radius:.5rem}
    :where(.ranking-card [data-field=price]){font-weight:600}`;

  /**
   * No failure of ours, or of the browser's storage, may reach the shop's own code.
   * @template T
   * @param {() => T} work
   */
  function safely(work) {
    try {
      return work();
    } catch (error) {
      console.warn("Ranking Lab:", error);
    }
  }

  /** @param {string} route */
  function endpoint(route) {
    const url = new URL(`api/v1/${route}`, src);
    url.searchParams.set("key", options.key ?? "");
    return url;
  }

  let shopsId = options.user;
  // It is there only if the shopper has agreed on an earlier page or in another tab.
  const readId = () => safely(() => localStorage.getItem(STORED_ID));
  let storedId = readId();
  addEventListener("storage", () => (storedId = readId()));
  const shopper = () => shopsId || storedId || undefined;

  /** @type {Fields[]} */
  const waiting = [];
  /** @type {Set<Shelf>} */
  const shelves = new Set();

  function flush() {
    while (waiting.length) {
      const body = JSON.stringify(waiting.splice(0, 100));
      fetch(endpoint("track"), { method: "POST", body, keepalive: true, credentials: "omit" }).catch(() => {});
    }
  }

  /** @param {Fields} event */
  function send(event) {
    if (waiting.push(event) === 1) setTimeout(flush, 300);
  }

  /** @type {Record<string, (...values: any[]) => void>} */
  const commands = {
    track(type, productId, fields) {
      send({ type, product_id: String(productId), user_id: shopper(), ...fields });
    },
    identify(id) {
      shopsId = id == null ? undefined : String(id);
      shelves.forEach((shelf) => shelf.update());
    },
    consent(isGiven) {
      storedId = isGiven === true ? storedId || crypto.getRandomValues(new Uint32Array(4)).join("-") : null;
      shelves.forEach((shelf) => shelf.update());
      if (storedId) localStorage.setItem(STORED_ID, storedId);
      else localStorage.removeItem(STORED_ID);
    },
  };

  /** @param {string} name */
  function follow(name) {
    /** @type {any[]} */
    const layer = (globals[name] ??= []);
    /** @param {any} entry What Tag Manager takes, or the arguments of gtag(). */
    const read = (entry) =>
      safely(() => {
        const [event, details] = entry?.[0] === "event" ? [entry[1], entry[2]] : [entry?.event, entry?.ecommerce];
        if (!Object.hasOwn(GA4_TYPES, event)) return;
        for (const { item_id } of details?.items ?? []) commands.track?.(GA4_TYPES[event], item_id);
      });
    const push = layer.push;
    layer.forEach(read);
    layer.push = (...entries) => {
      entries.forEach(read);
      return push.apply(layer, entries);
    };
  }

  /**
   * @param {string} tag
   * @param {Record<string, string>} attributes
   * @param {Node[]} children
   */
  function element(tag, attributes, ...children) {
    const made = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...children);
    return made;
  }

  /**
   * The catalog's text is never run, so an address must be of a kind that only leads somewhere.
   * @param {unknown} text
   * @param {RegExp} kinds
   */
  function address(text, kinds) {
    const url = text ? safely(() => new URL(String(text), document.baseURI).href) : "";
    return url && kinds.test(url) ? url : "";
  }

  class Shelf extends HTMLElement {
    static observedAttributes = [...PARAMETERS, "fill"];
    /** The address of the newest request. */
    #asked = "";
    /** @type {HTMLElement | undefined} */
    #list;
    /** @type {IntersectionObserver | undefined} */
    #watcher;

    connectedCallback() {
      shelves.add(this);
      this.update();
    }

    disconnectedCallback() {
      shelves.delete(this);
    }

    attributeChangedCallback() {
      this.update();
    }

    /** Several changes in a row make one request, and none if they leave it the same. */
    update() {
      setTimeout(() => this.isConnected && this.#url().href !== this.#asked && this.load());
    }

    #url() {
      const url = endpoint("rankings");
      for (const name of PARAMETERS) {
        const value = this.getAttribute(name);
        if (value) url.searchParams.set(name.replace("-", "_"), value);
      }
      if (this.hasAttribute("fill")) url.searchParams.set("fill", "true");
      const user = shopper();
      if (user) url.searchParams.set("user", user);
      return url;
    }

    async load() {
      const url = this.#url();
      this.#asked = url.href;
      try {
        const response = await fetch(url, { credentials: "omit", signal: AbortSignal.timeout(10_000) });
        const page = await response.json();
        if (!response.ok) throw new Error(page.detail);
        // The template may be further down the page than the parser has come.
        if (document.readyState === "loading") await new Promise((go) => document.addEventListener("readystatechange", go));
        if (url.href === this.#asked) this.#draw(page, url.searchParams);
      } catch (error) {
        console.warn("Ranking Lab:", error);
        if (url.href === this.#asked) this.#show("failed");
      }
    }

    /**
     * @param {string} state
     * @param {HTMLElement} [list]
     */
    #show(state, list) {
      this.#list?.remove();
      this.#list = list;
      if (list) this.append(list);
      for (const fallback of this.querySelectorAll("[data-fallback]")) fallback.toggleAttribute("hidden", Boolean(list));
      this.setAttribute("state", state);
    }

    /**
     * @param {Page} page
     * @param {URLSearchParams} asked
     */
    #draw({ items, currency, experiment, arm }, asked) {
      const shown = { ranking: asked.get("ranking") ?? "all", user_id: asked.get("user"), experiment, arm };
      /** @type {Map<Element, Fields>} */
      const unseen = new Map();
      /** @param {Element} card */
      const see = (card) => {
        const event = unseen.get(card);
        if (unseen.delete(card)) send({ type: "impression", ...event });
      };
      this.#watcher?.disconnect();
      this.#watcher = new IntersectionObserver(
        (entries) => entries.forEach((entry) => entry.intersectionRatio >= 0.5 && see(entry.target)),
        { threshold: 0.5 },
      );
      const cards = items.map((item) => {
        const card = this.#card(item, currency);
        const event = { product_id: item.product_id, ...shown };
        /** @param {MouseEvent} click */
        const clicked = ({ target, button, detail }) => {
          if (button > 1 || detail > 1 || !(target instanceof Element && target.closest("a[href],button"))) return;
          see(card);
          send({ type: "click", ...event });
          flush();
        };
        card.addEventListener("click", clicked);
        card.addEventListener("auxclick", clicked);
        unseen.set(card, event);
        this.#watcher?.observe(card);
        return card;
      });
      const label = this.getAttribute("label") ?? "Popular products";
      if (cards.length) this.#show("ready", element("ol", { class: "ranking-list", role: "list", "aria-label": label }, ...cards));
      else this.#show("empty");
    }

    /**
     * @param {Fields} item
     * @param {string | undefined} currency
     */
    #card(item, currency) {
      const id = String(item.product_id);
      /** @param {string} name */
      const field = (name) => element("span", { "data-field": name });
      const content =
        this.querySelector("template")?.content.cloneNode(true) ??
        element("a", { class: "ranking-card" }, element("img", { alt: "", loading: "lazy" }), field("name"), field("price"));
      const card = element("li", { "data-product": id }, content);

      const language = this.closest("[lang]")?.getAttribute("lang") || undefined;
      const money = currency ? { style: /** @type {const} */ ("currency"), currency } : {};
      const price = safely(() => item.price == null ? "" : Number(item.price).toLocaleString(language, money));
      /** @type {Fields} */
      const texts = { ...item, name: item.name ?? id, price: price ?? item.price };
      for (const slot of card.querySelectorAll("[data-field]:not(script,style)")) {
        slot.textContent = String(texts[slot.getAttribute("data-field") ?? ""] ?? "");
      }
      const link = address(item.url ?? this.getAttribute("link")?.replaceAll("{id}", encodeURIComponent(id)), /^https?:/);
      if (link) card.querySelectorAll("a:not([href])").forEach((anchor) => anchor.setAttribute("href", link));
      const picture = address(item.image_url, /^(https?:|data:image\/)/);
      for (const image of card.querySelectorAll("img:not([src])")) {
        if (picture) image.setAttribute("src", picture);
        else image.remove();
      }
      return card;
    }
  }

  const early = globals.rankingLab?.queue ?? [];
  const api = (globals.rankingLab = Object.assign(globals.rankingLab ?? {}, { shopper }));
  for (const [name, command] of Object.entries(commands)) {
    api[name] = (/** @type {unknown[]} */ ...values) => void safely(() => command(...values));
  }
  // Who the shopper is goes first, so that the page's earlier events are theirs too.
  for (const isTrack of [false, true]) {
    for (const [name, ...values] of early) if ((name === "track") === isTrack) api[name]?.(...values);
  }
  if (options.ga4 !== undefined) safely(() => follow(options.ga4 || "dataLayer"));
  addEventListener("pagehide", flush);
  document.addEventListener("visibilitychange", flush);
  safely(() => {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(STYLE);
    document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
  });
  customElements.define("ranking-shelf", Shelf);
})();
