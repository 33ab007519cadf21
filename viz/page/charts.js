// The page's flat pictures: the depth images, and the charts through time.

const DASHES = [[], [5, 3]];  // of each replay's lines
const TEXT = '#5a6675';
// From near to far, and for a pixel with no return.
const DEPTH_RAMP = [[255, 235, 130], [240, 120, 60], [150, 45, 125], [35, 30, 100]];
const NO_RETURN = [200, 204, 210];
const [FIRST_LETTER, LAST_LETTER] = ['#', '~'].map((letter) => letter.charCodeAt(0));

const frameAt = (frames, time) => frames.findLast((frame) => frame.time <= time) ?? frames[0];

// `share` is from 0 to 1.
function depthColour(share) {
  const place = share * (DEPTH_RAMP.length - 1);
  const stop = Math.max(0, Math.min(Math.floor(place), DEPTH_RAMP.length - 2));
  return add(DEPTH_RAMP[stop], add(DEPTH_RAMP[stop + 1], DEPTH_RAMP[stop], -1), place - stop);
}

// A colour means the same depth in all of a replay's images.
function paintDepths(canvas, {columns, rows, near, far, depths}, nearest, farthest) {
  const pixels = new ImageData(columns, rows);
  for (let i = 0; i < depths.length; i++) {
    const level = (depths.charCodeAt(i) - FIRST_LETTER) / (LAST_LETTER - FIRST_LETTER);
    const share =
        Math.log((near * (far / near) ** level) / nearest) / Math.log(1.001 * farthest / nearest);
    pixels.data.set([...(level < 0 ? NO_RETURN : depthColour(share)), 255], 4 * i);
  }
  Object.assign(canvas, {width: columns, height: rows}).getContext('2d').putImageData(pixels, 0, 0);
}

// Returns a function that shows each camera's latest image at a time.
function makeImageStrip(images, strip) {
  const nearest = Math.min(...images.map(({near}) => near));
  const farthest = Math.max(...images.map(({far}) => far));
  const slots = imagesAt(images, Infinity).map(() => {
    const [figure, canvas, caption] =
        ['figure', 'canvas', 'figcaption'].map((tag) => document.createElement(tag));
    figure.append(canvas, caption);
    strip.append(figure);
    return {figure, canvas, caption};
  });
  return (time) => imagesAt(images, time).forEach((image, i) => {
    const slot = slots[i];
    slot.figure.hidden = !image;
    if (!image || slot.image === image) return;
    slot.image = image;
    paintDepths(slot.canvas, image, nearest, farthest);
    const {near, far} = image;
    const range = near > far ? 'no returns' : `${near.toFixed(2)} to ${far.toFixed(2)} m`;
    const name = slots.length > 1 ? `Camera ${image.camera + 1}` : 'Depth';
    slot.caption.textContent = `${name} at ${image.time.toFixed(1)} s: ${range}`;
  });
}

// `lines` are {colour, width, dash, points: [[time, value]]}, and `share` takes a value to its
// height from 0 to 1. `levels` are [value, label], and `caption` gives two texts for a time.
function makeChart(canvas, {lines, share, levels = [], caption}, duration, onPick) {
  const [left, top] = [levels.length ? 56 : 1, caption ? 32 : 8];
  canvas.onpointerdown = canvas.onpointermove = ({buttons, offsetX}) => {
    if (buttons) onPick((duration * (offsetX - left)) / (canvas.clientWidth - left));
  };
  const draw = (now) => {
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    const pen = canvas.getContext('2d');
    pen.scale(devicePixelRatio, devicePixelRatio);
    const x = (time) => left + ((width - left - 2) * time) / (duration || 1);
    const y = (value) => height - 6 - (height - 6 - top) * share(value);
    const stroke = (colour, lineWidth, points, dash = []) => {
      Object.assign(pen, {strokeStyle: css(colour), lineWidth}).setLineDash(dash);
      pen.beginPath();
      for (const point of points) pen.lineTo(...point);
      pen.stroke();
    };
    Object.assign(pen, {font: '11px system-ui, sans-serif', fillStyle: TEXT});
    caption?.(now).forEach((text, row) => pen.fillText(text, left, 12 + 13 * row, width - left));
    pen.textAlign = 'right';
    for (const [value, label] of levels) {
      stroke(COLOURS.grid, 1, [[x(0), y(value)], [width, y(value)]]);
      pen.fillText(label, left - 6, y(value) + 4);
    }
    for (const {colour, width, dash, points} of lines) {
      stroke(colour, width, points.map(([time, value]) => [x(time), y(value)]), dash);
    }
    stroke(COLOURS.executed, 1, [[x(now), caption ? top - 2 : 0], [x(now), height]]);
  };
  return {draw};
}

// One for each replay that has such values.
function linesOf(replays, colour, width, pick) {
  return replays
      .map((data, i) => {
        const points = data.frames.map((frame) => [frame.time, pick(frame, data)]);
        return {
          colour,
          width,
          dash: DASHES[i],
          points: points.filter(([, at]) => at !== undefined)
        };
      })
      .filter(({points}) => points.length);
}

// On a square-root scale, so that the last millimetres show.
function clearanceChart(replays) {
  return {
    lines: [
      ...linesOf(replays, COLOURS.planned, 1.5, (frame) => frame.offPlan),
      ...linesOf(replays, COLOURS.closest, 2, (frame) => frame.clearance),
    ],
    share: (length) => Math.sqrt(Math.min(Math.max(length, 0) / 0.1, 1)),
    levels: [0, 2, 10, 40, 100].map((level) => [level / 1000, `${level} mm`]),
  };
}

// So that the noise of a joint at rest does not fill its plot.
const LEAST_SPAN = {
  'rad': 0.05,
  'm': 0.01,
  '/m': 1
};

function jointChart(replays, {name, unit}) {
  const value = (key) => (frame, {plots}) => frame[key]?.[plots.findIndex((p) => p.name === name)];
  const lines = [
    ...linesOf(replays, COLOURS.planned, 1, value('wanted')),
    ...linesOf(replays, COLOURS.closest, 1.5, value('values')),
  ];
  const values = lines.flatMap(({points}) => points.map(([, at]) => at));
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const reading = (data, time) => value('values')(frameAt(data.frames, time), data)?.toFixed(3);
  return {
    lines,
    share: (at) => 0.5 + (at - (low + high) / 2) / Math.max(high - low, LEAST_SPAN[unit]),
    caption: (time) =>
        [name, `${replays.map((data) => reading(data, time) ?? 'none').join(', ')} ${unit}`],
  };
}

// `onPick` is given the time that was clicked.
function makeCharts(replays, duration, onPick) {
  const [clearance, canvas] = [clearanceChart(replays), byId('chart')];
  const plots = new Map(replays.flatMap(({plots}) => plots).map((plot) => [plot.name, plot]));
  canvas.hidden = clearance.lines.length === 0;
  byId('joints').hidden = plots.size === 0;
  byId('key').textContent = [
    replays.some(({frames}) => frames[0].wanted) && 'Black is what happened, and blue the plan.',
    replays.length > 1 && `Dashed lines are of ${replays[1].title}.`,
  ].filter(Boolean).join(' ');
  const joints = [...plots.values()].map((plot) => {
    const small = byId('plots').appendChild(document.createElement('canvas'));
    const chart = jointChart(replays, plot);
    const {draw} = makeChart(small, chart, duration, onPick);
    return {
      draw: (time) => {
        small.ariaLabel = chart.caption(time).join(': ');
        draw(time);
      },
    };
  });
  return [makeChart(canvas, clearance, duration, onPick), ...joints];
}
