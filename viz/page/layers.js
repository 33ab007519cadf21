// What the page draws in its scene, in layers that can be switched off.

const COLOURS = {
  grid: [0.8, 0.83, 0.87, 1],
  surface: [0.4, 0.62, 0.92, 0.2],
  enclosure: [0.4, 0.62, 0.92, 0.07],  // the arm shows through many of its sheets
  edge: [0.13, 0.25, 0.48, 1],
  cloud: [0.25, 0.33, 0.45, 0.3],
  seen: [0, 0.4, 0.35, 0.35],
  frontier: [0, 0.62, 0.62, 0.8],
  hidden: [0.62, 0.2, 0.8, 0.55],
  haze: [0.62, 0.2, 0.8, 0.3],  // the arm must show through it
  missed: [0.9, 0, 0, 0.9],
  unseen: [0.9, 0, 0, 0.85],
  camera: [0.08, 0.08, 0.08, 1],
  parts: [[0.78, 0.81, 0.85, 1], [0.55, 0.6, 0.67, 1], [0.95, 0.43, 0.1, 1], [1, 0.7, 0.2, 1]],
  meshes: [0.72, 0.76, 0.82, 1],
  capsules: [0.35, 0.42, 0.55, 0.12],
  goal: [0.05, 0.75, 0.3, 0.45],
  executed: [0.8, 0.08, 0.35, 1],
  planned: [0, 0.42, 0.9, 1],
  candidates: [0.55, 0.35, 0.8, 0.7],
  contact: [1, 0, 0, 0.85],
  closest: [0.1, 0.1, 0.1, 0.8],
};
const MEANINGS = {
  Meshes: 'The shapes in the robot\'s own model',
  Capsules: 'The body that is checked',
  Seen: 'What the cameras have added to the map so far',
  Images: 'The depth images, and where they were taken from',
  Frontier: 'Where free space meets hidden space',
  Hidden: 'Places that no view shows to be free',
  Missed: 'What the inspection did not see',
  Unseen: 'The place that must be seen',
  Camera: 'A pose that would see it',
};

const css = ([r, g, b]) => `rgb(${255 * r} ${255 * g} ${255 * b})`;
const triples = (values) =>
    Array.from({length: values.length / 3}, (_, i) => values.slice(3 * i, 3 * i + 3));

// Of {points, from, until}, those that are there at that time.
function pointsAt({points, from, until}, time) {
  return points.filter((_, i) => from[(i / 3) | 0] <= time && time < until[(i / 3) | 0]);
}

// Each camera's latest.
function imagesAt(images, time) {
  const cameras = [...new Set(images.map(({camera}) => camera))].sort();
  return cameras.map((number) => images.findLast((i) => i.camera === number && i.time <= time));
}

// The edges of a pyramid from an image's camera.
function pyramid({pose: [x, y, z, origin], focal, columns, rows}, depth) {
  const corners = [[-1, -1], [1, -1], [1, 1], [-1, 1]].map(([across, down]) => {
    const ray = add(add(z, x, (across * columns) / 2 / focal), y, (down * rows) / 2 / focal);
    return add(origin, ray, depth);
  });
  return corners.flatMap((to, i) => [...origin, ...to, ...to, ...corners[(i + 1) % 4]]);
}

// In the order of drawing. A shape with `at` changes with the frame: that gives its new fields.
function makeLayers(data, size, mark) {
  const {frames, parts} = data;
  const shape = (mode, colour, corners, more) => ({mode, colour, corners, ...more});
  const moving = (colour, corners, more) =>
      shape('TRIANGLES', colour, [], {at: (frame) => ({corners: corners(frame)}), ...more});
  const timed = (colour, all, size) =>
      all && moving(colour, ({time}) => pointsAt(all, time), {mode: 'POINTS', size});
  const [thin, onTop] = [size / 1100, {onTop: true}];
  const grid = Array.from({length: 15}, (_, i) => 0.2 * i - 1.4)
                   .flatMap(
                       (at) => [[at, -1.4], [at, 1.4], [-1.4, at], [1.4, at]].flatMap(
                           (place) => [...place, data.floor]),
                   );
  const shade = (kind) => (kind < 2 ? kind : 2 + (kind % 2));
  const arm = COLOURS.parts.map(
      (colour, index) => moving(
          colour,
          ({ends}) => parts.flatMap(
              ({radius, kind}, i) =>
                  shade(kind) === index ? capsule(ends[2 * i], ends[2 * i + 1], radius) : [],
              ),
          ),
  );
  const meshes = data.meshes.map(
      (corners, link) =>
          shape('TRIANGLES', COLOURS.meshes, corners, {at: ({links}) => ({place: links[link]})}));
  const capsules = meshes.length ? arm.splice(0, 2) : [];
  for (const part of capsules) part.colour = COLOURS.capsules;
  const tipRadius = parts.findLast(({kind}) => kind !== 1).radius;
  const pyramids = ({time}) =>
      imagesAt(data.images, time).flatMap((image) => (image ? pyramid(image, 2 * tipRadius) : []));
  const ball = (place, radius) => (place?.length ? capsule(place, place, radius) : []);
  const surfaceOf = ({frame, round}) => solid(frame, round);
  const surfaces = data.triangles.concat(data.solids.filter(({rgb}) => !rgb).flatMap(surfaceOf));
  const opaque =
      data.solids.filter(({rgb}) => rgb)
          .map((item) => shape('TRIANGLES', [...scale(item.rgb, 1 / 255), 1], surfaceOf(item)));
  const path = (pick) => tube(frames.map(pick), thin);
  const sight =
      triples(data.camera).flatMap((to, i, ends) => (i % 2 ? tube([ends[i - 1], to], thin) : []));
  const layer = (name, ...shapes) => ({name, shapes});
  return [
    layer('', shape('LINES', COLOURS.grid, grid), ...arm, ...opaque),
    layer('Meshes', ...meshes),
    layer('Cloud', shape('POINTS', COLOURS.cloud, data.cloud)),
    layer('Seen', timed(COLOURS.seen, data.seen, 2)),
    layer('Frontier', shape('POINTS', COLOURS.frontier, data.frontier, {size: 2})),
    layer(
        'Hidden',
        data.hidden.length ? shape('POINTS', COLOURS.hidden, data.hidden, {size: 3}) :
                             timed(COLOURS.haze, data.haze, 2)),
    layer('Missed', shape('POINTS', COLOURS.missed, data.missed, {size: 4})),
    layer('Capsules', ...capsules),
    layer('Goal', shape('TRIANGLES', COLOURS.goal, ball(data.goal, 1.25 * tipRadius))),
    layer(
        'Scene', shape('TRIANGLES', data.enclosed ? COLOURS.enclosure : COLOURS.surface, surfaces),
        shape('LINES', COLOURS.edge, data.edges)),
    layer(
        'Candidates',
        shape(
            'TRIANGLES', COLOURS.candidates,
            data.candidates.flatMap((tips) => tube(tips, 0.7 * thin)), onTop)),
    frames[0].planned &&
        layer(
            'Planned',
            shape('TRIANGLES', COLOURS.planned, path((frame) => frame.planned.at(-1)), onTop),
            moving(COLOURS.planned, (frame) => tube(frame.planned, thin), onTop),
            ),
    layer(
        frames[0].planned ? 'Executed' : 'Tip',
        shape('TRIANGLES', COLOURS.executed, path((frame) => frame.tip), onTop)),
    data.images.length && layer('Images', moving(COLOURS.camera, pyramids, {mode: 'LINES'})),
    layer('Unseen', shape('TRIANGLES', COLOURS.unseen, ball(data.unseen, 0.5 * tipRadius), onTop)),
    layer('Camera', shape('TRIANGLES', COLOURS.camera, sight, onTop)),
    layer(
        mark.touches ? 'Contact' : 'Closest',
        shape(
            'TRIANGLES', COLOURS[mark.touches ? 'contact' : 'closest'],
            ball(mark.place, (mark.touches ? 6 : 3) * thin), onTop)),
  ].filter((item) => item && (item.shapes[0]?.at || item.shapes[0]?.corners.length > 0));
}

// One switch serves the layers of that name in every replay. Returns the names that are off.
function listLayers(layers, list, onChange) {
  const off = new Set();
  for (const [name, layer] of new Map(layers.map((layer) => [layer.name, layer]))) {
    if (!name) continue;
    const [label, box, swatch] = ['label', 'input', 'i'].map((tag) => document.createElement(tag));
    Object.assign(box, {type: 'checkbox', checked: true, name});
    box.onchange = () => {
      off[box.checked ? 'delete' : 'add'](name);
      onChange();
    };
    label.title = MEANINGS[name] ?? '';
    swatch.style.background = css(layer.shapes[0].colour);
    label.append(box, swatch, name);
    list.append(label);
  }
  return off;
}
