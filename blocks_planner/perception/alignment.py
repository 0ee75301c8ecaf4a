# cython: boundscheck=False, wraparound=False, initializedcheck=False
"""Aligns a box with a segment's depths and outline. The ``.pxd`` beside it has the C types.

A box is the 3x4 matrix [axes | centre]. ``half`` has its half edges, and then 1 if it stands for
the cylinder about its third axis. Costs are squared standard deviations under the Geman-McClure
loss, which is bounded: a segment may show several blocks.
"""

import cython
from cython.cimports.libc.math import copysign, fabs, sqrt

OUTLIER = cython.declare(cython.double, 3)  # standard deviations at which a cost levels off
OVERHANG = cython.declare(cython.double, 6)  # the same, for a box that covers empty space
SLACK = cython.declare(cython.double, 2.5)  # widens the loss while a box is only roughly placed
GRAZING = cython.declare(cython.double, 0.3)  # a ray's slope to a face that has no sure depth
DAMPING = cython.declare(cython.double, 40)  # the cost of a step of one width, or of one radian
SETTLED = cython.declare(cython.double, 0.003)  # a step that saves this share only fits noise
ROUGH_STEPS = cython.declare(cython.int, 8)
STEPS = cython.declare(cython.int, 12)
GLANCE = cython.declare(cython.int, 30)  # about how many points judge a first placement
TINY = cython.declare(cython.double, 1e-12)
HUGE = cython.declare(cython.double, 1e30)


class Sample:
    """Some pixels of a segment, as rays from ``eye``.

    A row of ``points`` is a ray and its depth, give or take ``noise``. A row of ``rim`` is a ray
    along the outline, give or take ``blur``, and then a ray just outside with its depth. The first
    must not miss the box, and must graze it if the second shows something further away.

    After a cost is taken, ``fitting`` is the share of the points on the box, and ``on_top`` of
    those on its top. Of the rim, ``traced`` is the share on the box's outline and ``overhung`` the
    share that it overshoots.
    """

    def __init__(self, points, rim, eye, noise, blur):
        self.points, self.rim, self.noise, self.blur = points, rim, noise, blur
        self.size = len(points) + len(rim)
        self.eye[0], self.eye[1], self.eye[2] = eye

    def cost(self, box, half):
        """How badly the box explains the pixels."""
        return self._cost(cython.address(box[0, 0]), cython.address(half[0]), 1, 1, cython.NULL)

    def firmness(self, box, half, axes, shift):
        """The least cost of the box when it is shifted either way along its first ``axes``."""
        moved = cython.declare(cython.double[12])
        least = HUGE
        for axis in range(axes):
            for sign in range(-1, 2, 2):
                for k in range(12):
                    moved[k] = box[k // 4, k % 4]
                for k in range(3):
                    moved[4 * k + 3] += sign * shift * box[k, axis]
                least = min(least, self._cost(moved, cython.address(half[0]), 1, 1, cython.NULL))
        return least

    def refine(self, box, half, free, rough):
        """Move ``box`` by Gauss-Newton steps, and return its cost.

        The bits of ``free`` allow shifts along its axes, and then turns about them.
        """
        system = cython.declare(cython.double[42])
        step = cython.declare(cython.double[6])
        pose, edges = cython.address(box[0, 0]), cython.address(half[0])
        width = 2 * min(half[0], half[1], half[2])
        slack, left = (SLACK, ROUGH_STEPS) if rough else (1.0, STEPS)
        while True:
            for k in range(42):
                system[k] = HUGE if k % 8 == 0 and not free >> k // 8 & 1 else 0.0
            cost = self._cost(pose, edges, slack, 3 if slack > 1 else 1, system)
            left -= 1
            if _solve(system, free, width, step) < SETTLED * cost or left == 0:
                if slack == 1:
                    return cost
                slack, left = 1.0, STEPS
            _move(pose, step)

    def place(self, boxes, half, first, last, costs):
        """Give each of ``boxes`` a centre for its axes, and a rough cost.

        The best of its corners from ``first`` to ``last`` is put at the points' corner. Corner 0
        faces the camera, and the bits of the others mirror it in x, y and z.
        """
        local = cython.declare(cython.double[384])  # x, y and z of under 2 × GLANCE points
        eye = cython.declare(cython.double[3])
        ray = cython.declare(cython.double[3], [0.0, 0.0, 0.0])
        sign = cython.declare(cython.double[3])
        tip = cython.declare(cython.double[3])
        trial = cython.declare(cython.double[12])
        stride = max(1, self.points.shape[0] // GLANCE)
        for start in range(boxes.shape[0]):
            for k in range(12):
                trial[k] = boxes[start, k // 4, k % 4]
            into_box(trial, self.eye, eye)
            count = 0
            for n in range(self.points.shape[0] // stride):
                i = n * stride
                into_box(trial, cython.address(self.points[i, 0]), ray)
                for k in range(3):
                    local[3 * count + k] = eye[k] + self.points[i, 3] * ray[k]
                count += 1
            costs[start] = HUGE
            for corner in range(first, last + 1):
                for k in range(3):
                    sign[k] = copysign(1.0, ray[k] if corner >> k & 1 else -ray[k])
                best, highest = 0, -HUGE
                for i in range(count):
                    height = sign[0] * local[3 * i] + sign[1] * local[3 * i + 1]
                    height += 2 * sign[2] * local[3 * i + 2]
                    if height > highest:
                        best, highest = i, height
                tip[0] = tip[1] = tip[2] = -HUGE
                for i in range(count):
                    near = True
                    for k in range(3):
                        near = near and fabs(local[3 * i + k] - local[3 * best + k]) < 2 * half[k]
                    for k in range(3 if near else 0):
                        tip[k] = max(tip[k], sign[k] * local[3 * i + k])
                for k in range(3):
                    # The outermost of many noisy points lies beyond the face.
                    tip[k] = sign[k] * (tip[k] - self.noise * fabs(ray[k]) - half[k])
                for k in range(3):
                    trial[4 * k + 3] = 0.0
                    for i in range(3):
                        trial[4 * k + 3] += trial[4 * k + i] * tip[i]
                cost = self._cost(trial, cython.address(half[0]), SLACK, stride, cython.NULL)
                if cost < costs[start]:
                    costs[start] = cost
                    for k in range(3):
                        boxes[start, k, 3] = trial[4 * k + 3]

    def _cost(self, box, half, slack, stride, system):
        eye = cython.declare(cython.double[3])
        ray = cython.declare(cython.double[3])
        normal = cython.declare(cython.double[3])
        point = cython.declare(cython.double[3])
        beyond = cython.declare(cython.double[6])
        eye_in_box(box, self.eye, eye)
        noise, blur = slack * self.noise, slack * self.blur
        cost = on_top = fitting = overhung = traced = 0.0
        for n in range(self.points.shape[0] // stride):
            i = n * stride
            into_box(box, cython.address(self.points[i, 0]), ray)
            depth, hit = self.points[i, 3], cross(eye, ray, half, 0)
            for k in range(3):
                point[k] = eye[k] + depth * ray[k]
            outside = max(beside(point, half), fabs(point[2]) - half[2], 0.0)
            facing = min(meet(eye, ray, half, hit, normal, point), 1.0)
            error, sigma = (hit.entry - depth) * facing, noise
            if hit.entry < hit.leave and outside <= fabs(error) + noise:
                on_top += hit.face == 2 and fabs(error) < OUTLIER * noise
                sigma = blur + (noise - blur) * facing
                cost += _add(normal, point, error, sigma, OUTLIER, system)
            else:
                # It may be on the next block, so it must not pull this one over.
                error = outside + noise
                cost += _add(normal, point, error, sigma, OUTLIER, cython.NULL)
            fitting += fabs(error) < OUTLIER * sigma
        for n in range(self.rim.shape[0] // stride):
            i = n * stride
            into_box(box, cython.address(self.rim[i, 0]), ray)
            error = _miss(eye, ray, half, normal, point)
            traced += fabs(error) < 2 * blur
            if error > 0:
                cost += _add(normal, point, error, blur, OUTLIER, system)
                continue
            depth, hit = self.rim[i, 6], cross(eye, ray, half, 0)
            if not depth > hit.entry + 3 * self.noise:
                continue  # Something else covers the box here, or stands against it.
            into_box(box, cython.address(self.rim[i, 3]), ray)
            hit = cross(eye, ray, half, 0)
            facing = meet(eye, ray, half, hit, beyond, beyond + 3)
            behind = facing > GRAZING and (depth - hit.entry) * facing > 3 * self.noise
            if behind or hit.entry > hit.leave:
                cost += _add(normal, point, error, blur, OVERHANG, system)
                overhung += error < -3 * blur
        self.fitting = fitting * stride / self.points.shape[0]
        self.on_top = on_top / max(fitting, 1.0)
        self.overhung = overhung * stride / max(self.rim.shape[0], 1)
        self.traced = traced * stride / max(self.rim.shape[0], 1)
        return cost


def into_box(box, vector, out):
    """``vector`` along the axes of ``box``."""
    for i in range(3):
        out[i] = box[i] * vector[0] + box[4 + i] * vector[1] + box[8 + i] * vector[2]


def eye_in_box(box, eye, out):
    """The point ``eye`` in the frame of ``box``."""
    offset = cython.declare(cython.double[3])
    for k in range(3):
        offset[k] = eye[k] - box[4 * k + 3]
    into_box(box, offset, out)


def cross(eye, ray, half, margin):
    """Where a ray enters and leaves a box that is ``margin`` larger. A miss leaves first."""
    crossing = cython.declare(Crossing)  # noqa: F821
    crossing.entry, crossing.leave, crossing.face = -HUGE, HUGE, 0
    if half[3]:
        inverse = 1 / (ray[0] * ray[0] + ray[1] * ray[1] + TINY)
        middle = -(eye[0] * ray[0] + eye[1] * ray[1]) * inverse
        x, y = eye[0] + middle * ray[0], eye[1] + middle * ray[1]
        reach = ((half[0] + margin) * (half[0] + margin) - x * x - y * y) * inverse
        reach = copysign(sqrt(fabs(reach)), reach)
        crossing.entry, crossing.leave = middle - reach, middle + reach
    for k in range(2 if half[3] else 0, 3):
        inverse = 1 / (ray[k] + TINY)
        middle, reach = -eye[k] * inverse, (half[k] + margin) * fabs(inverse)
        if middle - reach > crossing.entry:
            crossing.entry, crossing.face = middle - reach, k
        crossing.leave = min(crossing.leave, middle + reach)
    return crossing


def meet(eye, ray, half, hit, normal, point):
    """The ray's slope to the face that it enters, with that face's ``normal`` and the ``point``.

    A measured point would bring its noise into the derivatives, and bias the turn.
    """
    for k in range(3):
        normal[k], point[k] = 0.0, eye[k] + hit.entry * ray[k]
    if half[3] and hit.face != 2:
        radius = sqrt(point[0] * point[0] + point[1] * point[1]) + TINY
        normal[0], normal[1] = point[0] / radius, point[1] / radius
    else:
        normal[hit.face] = -copysign(1.0, ray[hit.face])
    return fabs(normal[0] * ray[0] + normal[1] * ray[1] + normal[2] * ray[2])


def beside(point, half):
    """How far a point is outside the box's sides."""
    if half[3]:
        return sqrt(point[0] * point[0] + point[1] * point[1]) - half[0]
    return max(fabs(point[0]) - half[0], fabs(point[1]) - half[1])


def _miss(eye, ray, half, normal, point):
    """By how much a ray misses the box: the widest of its gaps to the edges along each axis."""
    if half[3]:
        return _miss_round(eye, ray, half, normal, point)
    widest = -HUGE
    for k in range(3):
        a, b = (k + 1) % 3, (k + 2) % 3
        side = 1 / (sqrt(ray[a] * ray[a] + ray[b] * ray[b]) + TINY)
        side = copysign(side, ray[b] * eye[a] - ray[a] * eye[b])
        na, nb = side * ray[b], -side * ray[a]
        gap = na * eye[a] + nb * eye[b] - half[a] * fabs(na) - half[b] * fabs(nb)
        if gap > widest:
            widest, normal[k], normal[a], normal[b] = gap, 0.0, na, nb
            point[a], point[b] = copysign(half[a], na), copysign(half[b], nb)
            along = (point[a] - eye[a]) * ray[a] + (point[b] - eye[b]) * ray[b]
            point[k] = max(-half[k], min(half[k], eye[k] + along * side * side * ray[k]))
    return widest


def _miss_round(eye, ray, half, normal, point):
    """Likewise for a cylinder: its edges are the rims' tangents nearest the ray, and its sides."""
    trial = cython.declare(cython.double[3])
    widest = -HUGE
    for level in range(-1, 2):
        along = (level * half[2] - eye[2]) / (ray[2] + TINY)
        x, y = eye[0] + along * ray[0], eye[1] + along * ray[1]
        if level:
            trial[0], trial[1], trial[2] = x * ray[2], y * ray[2], -x * ray[0] - y * ray[1]
        else:
            trial[0], trial[1], trial[2] = ray[1], -ray[0], 0.0
        flat = sqrt(trial[0] * trial[0] + trial[1] * trial[1]) + TINY
        reach = trial[0] * eye[0] + trial[1] * eye[1] + trial[2] * eye[2]
        scale = copysign(1 / sqrt(flat * flat + trial[2] * trial[2]), reach)
        gap = (fabs(reach) - half[0] * flat - half[2] * fabs(trial[2])) * fabs(scale)
        if gap > widest:
            widest = gap
            for k in range(3):
                normal[k] = scale * trial[k]
                point[k] = normal[k] * half[0] / (flat * fabs(scale))
            point[2] = copysign(half[2], normal[2]) if level else 0.0
    return widest


def _add(normal, point, error, sigma, limit, system):
    """The cost of a surface at ``point`` that should be ``error`` further along its ``normal``.

    Unless it is null, ``system`` gains the upper half of the normal equations, but for the rows of
    what is held fixed, whose diagonal is ``HUGE``.
    """
    row = cython.declare(cython.double[7])
    soft = limit * limit / (limit * limit * sigma * sigma + error * error)
    if system != cython.NULL:
        weight = soft * soft * sigma * sigma
        for i in range(3):
            row[i] = normal[i]
            row[i + 3] = point[(i + 1) % 3] * normal[(i + 2) % 3]
            row[i + 3] -= point[(i + 2) % 3] * normal[(i + 1) % 3]
        row[6] = error
        for i in range(6):
            if row[i] and system[8 * i] < HUGE:
                for j in range(i, 7):
                    system[7 * i + j] += weight * row[i] * row[j]
    return error * error * soft


def _solve(system, free, width, step):
    """The damped ``step``, by elimination, and the cost that it promises to save."""
    for i in range(6):
        system[8 * i] += DAMPING / (width * width) if i < 3 else DAMPING
    gain = 0.0
    for i in range(6):
        gain += system[7 * i + 6] * system[7 * i + 6] / system[8 * i]
        for j in range(i + 1, 6):
            factor = system[7 * i + j] / system[8 * i]
            for k in range(j, 7):
                system[7 * j + k] -= factor * system[7 * i + k]
    for i in range(5, -1, -1):
        step[i] = system[7 * i + 6]
        for j in range(i + 1, 6):
            step[i] -= system[7 * i + j] * step[j]
        step[i] = step[i] / system[8 * i] if free >> i & 1 else 0.0
    return gain


def _move(box, step):
    """Shift and turn ``box`` in its own frame. Cayley's formula keeps the axes orthonormal."""
    turn = cython.declare(cython.double[3])
    once = cython.declare(cython.double[3])
    for i in range(3):
        turn[i] = step[3 + i] / 2
    scale = 2 / (1 + turn[0] * turn[0] + turn[1] * turn[1] + turn[2] * turn[2])
    for i in range(3):
        row = box + 4 * i
        for j in range(3):
            a, b = (j + 1) % 3, (j + 2) % 3
            row[3] += row[j] * step[j]
            once[j] = row[a] * turn[b] - row[b] * turn[a]
        for j in range(3):
            a, b = (j + 1) % 3, (j + 2) % 3
            row[j] += scale * (once[j] + once[a] * turn[b] - once[b] * turn[a])
