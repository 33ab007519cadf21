// A small WebGL viewer, with z up: lit triangles, lines and points under an orbiting camera.
'use strict';

const add = (a, b, share = 1) => a.map((value, i) => value + share * b[i]);
const scale = (a, factor) => a.map((value) => value * factor);
const cross = (a, b) => [1, 2, 0].map((i) => a[i] * b[(i + 1) % 3] - a[(i + 1) % 3] * b[i]);
const norm = (a) => Math.hypot(...a);
const unit = (a) => scale(a, 1 / (norm(a) || 1));

// The triangles of a surface round an axis. `profile` lists [radius, place on the axis].
function lathe(across, up, profile, sides = 16, turn = 0) {
  const corners = [];
  const at = ([radius, centre], side) => {
    const angle = turn + (2 * Math.PI * side) / sides;
    return add(add(centre, across, radius * Math.cos(angle)), up, radius * Math.sin(angle));
  };
  for (let ring = 1; ring < profile.length; ring++) {
    const [a, b] = [profile[ring - 1], profile[ring]];
    for (let i = 0; i < sides; i++) {
      corners.push(...at(a, i), ...at(a, i + 1), ...at(b, i + 1));
      corners.push(...at(a, i), ...at(b, i + 1), ...at(b, i));
    }
  }
  return corners;
}

function capsule(from, to, radius) {
  const way = add(to, from, -1);
  const axis = norm(way) > 1e-6 ? unit(way) : [0, 0, 1];
  const across = unit(cross(axis, Math.abs(axis[2]) < 0.9 ? [0, 0, 1] : [1, 0, 0]));
  const ring = (centre, step) => {
    const angle = (step * Math.PI) / 8;
    return [radius * Math.cos(angle), add(centre, axis, radius * Math.sin(angle))];
  };
  const profile = [-4, -3, -2, -1, 0].map((step) => ring(from, step));
  profile.push(...[0, 1, 2, 3, 4].map((step) => ring(to, step)));
  return lathe(across, cross(axis, across), profile);
}

// `frame` is the three half sides and the centre.
function solid([x, y, z, centre], round) {
  const [low, high, radius] = [add(centre, z, -1), add(centre, z), round ? 1 : Math.SQRT2];
  const profile = [[0, low], [radius, low], [radius, high], [0, high]];
  return lathe(x, y, profile, round ? 32 : 4, Math.PI / 4);
}

const tube = (points, radius) => points.slice(1).flatMap((to, i) => {
  const axis = unit(add(to, points[i], -1));
  const across = unit(cross(axis, [0.1, 0.2, 1]));
  return lathe(across, cross(axis, across), [[radius, points[i]], [radius, to]], 5);
});

const UNMOVED = [1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0];
const VERTEX_SHADER = `#version 300 es
  in vec3 point;
  uniform vec3 eye;
  uniform mat3 axes;
  uniform vec3 lens;
  uniform float size;
  uniform mat4x3 place;
  out vec3 seen;
  void main() {
    seen = (place * vec4(point, 1) - eye) * axes;
    gl_Position = vec4(seen.xy * lens.xy, -seen.z - 2.0 * lens.z, -seen.z);
    gl_PointSize = size;
  }`;
const FRAGMENT_SHADER = `#version 300 es
  precision highp float;
  in vec3 seen;
  uniform vec4 colour;
  uniform bool lit;
  out vec4 pixel;
  void main() {
    float facing = abs(dot(normalize(cross(dFdx(seen), dFdy(seen))), vec3(0.3, 0.5, 0.81)));
    pixel = vec4(colour.rgb * (lit ? 0.55 + 0.45 * facing : 1.0), colour.a);
  }`;

class Viewer {
  // `camera` is {target, distance, yaw, pitch}, and viewers may share one.
  constructor(canvas, camera, onChange) {
    const gl = canvas.getContext('webgl2', {alpha: false, preserveDrawingBuffer: true});
    if (!gl) throw new Error('This browser has no WebGL 2, so the scene cannot be drawn.');
    Object.assign(this, {canvas, gl, camera, program: gl.createProgram()});
    for (const [kind, source] of [
             [gl.VERTEX_SHADER, VERTEX_SHADER],
             [gl.FRAGMENT_SHADER, FRAGMENT_SHADER],
    ]) {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(this.program, shader);
    }
    gl.linkProgram(this.program);
    gl.useProgram(this.program);
    gl.enableVertexAttribArray(0);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.SRC_ALPHA, gl.ONE_MINUS_SRC_ALPHA);
    this.listen({...camera}, onChange);
  }

  listen(home, onChange) {
    const {canvas, camera} = this;
    const turn = (x, y) => {
      camera.yaw -= x / 200;
      camera.pitch = Math.max(-1.5, Math.min(1.5, camera.pitch + y / 200));
    };
    const zoom = (amount) => {
      camera.distance = Math.max(0.02, Math.min(50, camera.distance * Math.exp(amount)));
    };
    const on = (name, handle) => canvas.addEventListener(name, (event) => {
      if (handle(event) === false) return;
      event.preventDefault();
      onChange();
    });
    let last = [0, 0];
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      last = [event.clientX, event.clientY];
    };
    on('pointermove', (event) => {
      if (!event.buttons) return false;
      const [x, y] = add([event.clientX, event.clientY], last, -1);
      last = [event.clientX, event.clientY];
      if (!event.shiftKey && event.buttons === 1) return turn(x, y);
      const [right, up] = this.axes();
      const step = camera.distance / canvas.clientHeight;
      camera.target = add(add(camera.target, right, -x * step), up, y * step);
    });
    on('wheel', (event) => zoom(Math.sign(event.deltaY) * 0.12));
    on('dblclick', () => Object.assign(camera, home));
    on('contextmenu', () => {});
    on('keydown', ({key}) => {
      const arrows =
          {ArrowLeft: [-20, 0], ArrowRight: [20, 0], ArrowUp: [0, -20], ArrowDown: [0, 20]};
      if (key in arrows) return turn(...arrows[key]);
      return key === '+' || key === '-' ? zoom(key === '+' ? -0.12 : 0.12) : false;
    });
  }

  // Right, up and back.
  axes() {
    const {yaw, pitch} = this.camera;
    const back =
        [Math.cos(yaw) * Math.cos(pitch), Math.sin(yaw) * Math.cos(pitch), Math.sin(pitch)];
    const right = [-Math.sin(yaw), Math.cos(yaw), 0];
    return [right, cross(back, right), back];
  }

  // A shape is {mode, colour, corners}, and may be `onTop`, have a point `size` in pixels, or
  // have a `place`: three axes and an origin. Its corners are sent once.
  draw(shapes) {
    const {gl, canvas, camera} = this;
    const where = (name) => gl.getUniformLocation(this.program, name);
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    gl.viewport(0, 0, canvas.width, canvas.height);
    gl.depthMask(true);
    gl.clearColor(0.95, 0.96, 0.98, 1);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    const axes = this.axes();
    const focal = 2.4 * Math.min(canvas.width, canvas.height);
    gl.uniformMatrix3fv(where('axes'), false, axes.flat());
    gl.uniform3fv(where('eye'), add(camera.target, axes[2], camera.distance));
    gl.uniform3f(where('lens'), focal / canvas.width, focal / canvas.height, camera.distance / 50);
    for (const shape of shapes) {
      shape.buffer ??= gl.createBuffer();
      gl.bindBuffer(gl.ARRAY_BUFFER, shape.buffer);
      if (shape.sent !== shape.corners) {
        gl.bufferData(gl.ARRAY_BUFFER, new Float32Array(shape.corners), gl.DYNAMIC_DRAW);
        shape.sent = shape.corners;
      }
      gl.vertexAttribPointer(0, 3, gl.FLOAT, false, 0, 0);
      gl.uniform4fv(where('colour'), shape.colour);
      gl.uniformMatrix4x3fv(where('place'), false, shape.place ?? UNMOVED);
      gl.uniform1f(where('size'), shape.size ?? 1.5);
      gl.uniform1i(where('lit'), shape.mode === 'TRIANGLES' && !shape.onTop);
      gl[shape.onTop ? 'disable' : 'enable'](gl.DEPTH_TEST);
      gl.depthMask(shape.colour[3] === 1);
      gl.drawArrays(gl[shape.mode], 0, shape.corners.length / 3);
    }
  }
}
