// The page's panels and controls. viz/html.h says how the data is written.

const TOUCHING = 0.003;  // m; a contact may fall between frames

const byId = (id) => document.getElementById(id);
const millimetres = (length) => `${(1000 * length).toFixed(1)} mm`;

function toMetres(data) {
  const metres = (values) => values && scale(values, data.unit);
  const lists = ['triangles', 'edges', 'cloud', 'goal', 'frontier', 'hidden', 'unseen', 'camera'];
  for (const key of [...lists, 'missed']) data[key] = metres(data[key] ?? []);
  data.floor = data.unit * (data.floor ?? 0);
  data.candidates = (data.candidates ?? []).map((path) => triples(metres(path)));
  for (const part of data.parts) part.radius *= data.unit;
  for (const item of data.solids) item.frame = triples(metres(item.frame));
  data.meshes = (data.meshes ?? []).map(metres);
  data.images ??= [];
  data.plots ??= [];
  for (const image of data.images) image.pose = triples(metres(image.pose));
  for (const timed of [data.seen, data.haze])
    if (timed) timed.points = metres(timed.points);
  for (const frame of data.frames) {
    frame.values = metres(frame.values);
    frame.wanted = metres(frame.wanted);
    frame.links = frame.links?.map(metres);
    frame.ends = triples(metres(frame.ends));
    frame.tip = metres(frame.tip);
    frame.closest = metres(frame.closest);
    if (frame.closest) frame.clearance *= data.unit;
    if (!frame.planned) continue;
    frame.planned = triples(metres(frame.planned));
    frame.offPlan = norm(add(frame.tip, frame.planned.at(-1), -1));
  }
}

// The frame of the first contact, or else of the least clearance.
function findClosest({frames, collided}) {
  const touching = collided ? frames.findIndex((frame) => frame.clearance <= 0) : -1;
  if (touching >= 0) return touching;
  return frames.reduce(
      (best, frame, i) => (frame.clearance < frames[best].clearance ? i : best), 0);
}

function homeCamera(replays) {
  const {view, enclosed} = replays[0];
  const points = replays.flatMap(
      ({frames,
        goal,
        camera}) => [...frames[0].ends, ...frames.at(-1).ends, ...triples([...goal, ...camera])]);
  const [low, high] = [Math.min, Math.max].map(
      (pick) => [0, 1, 2].map((axis) => pick(...points.map((point) => point[axis]))),
  );
  const distance = 1.25 * norm(add(high, low, -1));
  const yaw = enclosed ? -1.6 : -2.05;  // between a box's ribs, or at a wall's face
  return {target: scale(add(low, high), 0.5), distance, yaw, pitch: 0.35, ...view};
}

function showReadings(data, frame, part) {
  const reading = (colour, text) => {
    const span = document.createElement('span');
    span.style.cssText = `color: ${css(colour)}; margin-right: 24px`;
    span.textContent = text;
    return span;
  };
  const from =
      data.hasShapes ? 'the scene' : `the cloud's ${data.points?.toLocaleString('en')} points`;
  const clearance = frame.closest?.length ? millimetres(frame.clearance) : 'over 100 mm';
  part('readings')
      .replaceChildren(
          frame.note ?? '',
          frame.closest ? reading(COLOURS.closest, `Clearance from ${from}: ${clearance}`) : '',
          frame.planned ?
              reading(COLOURS.planned, `Tip off its plan: ${millimetres(frame.offPlan)}`) :
              '',
      );
}

function showOutcome(data, mark, part) {
  part('title').textContent = data.title;
  part('outcome').textContent = data.outcome;
  part('outcome').classList.toggle('failed', Boolean(data.failed));
  const moved = data.frames.length > 1 && !data.refused;
  const notes = [data.stopped && `${moved ? 'Cut short' : 'Refused'}: ${data.stopped}.`];
  if (mark.touches) {
    const place = mark.place.map((value) => value.toFixed(3)).join(', ');
    notes.push(`Contact at ${data.frames[mark.frame].time.toFixed(2)} s, at ${place}.`);
  } else if (data.collided) {
    notes.push('The contact was with the floor or the arm itself, or between two frames.');
  }
  part('reason').textContent = notes.filter(Boolean).join(' ');
}

// Plays in real time. Returns a function that pauses.
function makePlayer(frames, slider, redraw) {
  let began = null;
  const pause = () => {
    began = null;
    byId('play').textContent = 'Play';
  };
  const tick = () => {
    if (began === null) return;
    const time = performance.now() / 1000 - began;
    slider.value = frames.findLastIndex((frame) => frame.time <= time);
    if (Number(slider.value) === frames.length - 1) pause();
    redraw();
    requestAnimationFrame(tick);
  };
  byId('play').onclick = () => {
    if (began !== null) return pause();
    if (Number(slider.value) === frames.length - 1) slider.value = 0;
    began = performance.now() / 1000 - frames[slider.value].time;
    byId('play').textContent = 'Pause';
    tick();
  };
  return pause;
}

// One replay's heading, scene, images and readings.
function makePanel(data, camera, onChange) {
  const panel = byId('panel').content.firstElementChild.cloneNode(true);
  const part = (name) => panel.querySelector(`.${name}`);
  byId('panels').append(panel);
  const {frames} = data;
  const closest = findClosest(data);
  const touches = Boolean(data.collided) && frames[closest].clearance < TOUCHING;
  const mark = {frame: closest, place: frames[closest].closest, touches};
  const layers = makeLayers(data, camera.distance, mark);
  const showImages = makeImageStrip(data.images, part('images'));
  showOutcome(data, mark, part);
  let viewer = null;
  try {
    viewer = new Viewer(part('view'), camera, onChange);
  } catch (error) {
    part('hint').textContent = error.message;
  }
  const drawScene = (frame, off) => {
    const shapes = layers.filter(({name}) => !off.has(name)).flatMap((layer) => layer.shapes);
    for (const shape of shapes.filter(({at, posed}) => at && posed !== frame)) {
      Object.assign(shape, shape.at(frame), {posed: frame});
    }
    viewer?.draw(shapes);
  };
  let pending = 0;
  const draw = (time, off) => {
    const frame = frameAt(frames, time);
    showReadings(data, frame, part);
    part('images').hidden = off.has('Images');
    showImages(frame.time);
    // The scene is slow to draw, so only the last change before each repaint is.
    cancelAnimationFrame(pending);
    pending = requestAnimationFrame(() => drawScene(frame, off));
  };
  return {layers, draw, stage: part('stage'), contact: touches ? frames[closest].time : Infinity};
}

// Several replays share a clock, a camera and their charts. The longest gives the slider's steps.
function showReplay(...replays) {
  replays.forEach(toMetres);
  document.title = replays.map(({title}) => title).join(' and ');
  const {frames} = replays.reduce((a, b) => (b.frames.at(-1).time > a.frames.at(-1).time ? b : a));
  const slider = byId('slider');
  const goTo = (time) => (slider.value = frames.indexOf(frameAt(frames, time)));
  const redraw = () => {
    const {time} = frames[slider.value];
    byId('clock').textContent = `${time.toFixed(2)} s`;
    for (const panel of panels) panel.draw(time, off);
    for (const chart of charts) chart.draw(time);
  };
  const camera = homeCamera(replays);
  const panels = replays.map((data) => makePanel(data, camera, redraw));
  const off = listLayers(panels.flatMap(({layers}) => layers), byId('layers'), redraw);
  panels.at(-1).stage.append(byId('layers'));
  const pause = makePlayer(frames, slider, redraw);
  slider.oninput = () => {
    pause();
    redraw();
  };
  const charts = makeCharts(replays, frames.at(-1).time, (time) => {
    goTo(time);
    slider.oninput();
  });
  slider.max = frames.length - 1;
  goTo(Math.min(...panels.map(({contact}) => contact)));
  byId('timeline').hidden = frames.length < 2;
  byId('joints').ontoggle = redraw;
  addEventListener('resize', redraw);
  redraw();
}
