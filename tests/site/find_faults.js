// What would trouble a reader of this page, as a list of sentences.
async (scheme) => {
  const all = (selector) => [...document.querySelectorAll(`main :is(${selector})`)];
  const brief = (element) => element.textContent.trim().slice(0, 70);
  const faults = [];

  for (const details of all("details")) details.open = true;
  document.body.getBoundingClientRect();
  await document.fonts.ready;
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done, 50)));

  const page = document.documentElement;
  if (page.scrollWidth > page.clientWidth) faults.push("the page scrolls sideways");
  const [shade] = getComputedStyle(document.body).backgroundColor.match(/\d+/g);
  if (shade < 128 !== (scheme === "dark")) faults.push(`the page is not ${scheme}`);

  for (const block of all("pre, div.sourceCode, .cell-output:has(> pre)")) {
    if (block.scrollWidth > block.clientWidth + 1) faults.push(`code scrolls: ${brief(block)}`);
  }
  for (const image of all("img")) {
    if (image.alt.trim().length < 20) faults.push(`no alt text: ${image.src}`);
    if (!image.naturalWidth) faults.push(`no image: ${image.src}`);
  }

  // Text must stand out from the first solid background behind it.
  const channels = (colour) => colour.match(/[\d.]+/g).map(Number);
  const lightness = ([red, green, blue]) => 0.3 * red + 0.59 * green + 0.11 * blue;
  for (const element of all("p, td, th, code, summary, mark, span, a")) {
    if (![...element.childNodes].some((node) => node.data?.trim())) continue;
    let behind = element;
    while ((channels(getComputedStyle(behind).backgroundColor)[3] ?? 1) < 0.7) behind = behind.parentElement;
    const [text, ground] = [getComputedStyle(element).color, getComputedStyle(behind).backgroundColor];
    if (Math.abs(lightness(channels(text)) - lightness(channels(ground))) < 60) {
      faults.push(`text is hard to see: ${brief(element)}`);
    }
  }

  const column = document.querySelector("main").getBoundingClientRect();
  for (const formula of all("math")) {
    const source = brief(formula.querySelector("annotation") ?? formula);
    const boxes = [...formula.querySelectorAll("*")].map((part) => part.getBoundingClientRect());
    if (boxes.some((box) => box.width && (box.left < column.left - 2 || box.right > column.right + 2))) {
      faults.push(`a formula is clipped: ${source}`);
    }
    if (parseFloat(getComputedStyle(formula).fontSize) < 13) {
      faults.push(`a formula is too small, so break it into lines: ${source}`);
    }
  }
  const loaded = [...document.fonts].some((font) => /Math/.test(font.family) && font.status === "loaded");
  if (all("math").length && !loaded) faults.push("no mathematical font is loaded");
  for (const raw of all("span.math")) {
    if (!raw.querySelector("math")) faults.push(`a formula was not converted: ${brief(raw)}`);
  }
  for (const paragraph of all("p")) {
    if (paragraph.textContent.includes(":::")) faults.push(`raw markup: ${brief(paragraph)}`);
  }
  return faults;
}
