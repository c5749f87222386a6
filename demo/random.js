// Seeded random numbers for simulated fleets.
export class Random {
  constructor(seed) {
    this.state = seed;
  }

  /** A Weyl sequence through MurmurHash3's finaliser. */
  uniform(low = 0, high = 1) {
    let bits = (this.state = (this.state + 0x9e3779b9) | 0);
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return low + ((high - low) * (((bits ^ (bits >>> 16)) >>> 0) + 0.5)) / 2 ** 32;
  }

  normal() {
    return Math.sqrt(-2 * Math.log(this.uniform())) * Math.cos(this.uniform(0, 2 * Math.PI));
  }

  /** Student's t with four degrees of freedom. */
  heavy() {
    return this.normal() / Math.sqrt(-Math.log(this.uniform() * this.uniform()) / 2);
  }

  /** Small sizes are as likely as large ones. */
  size(least, most) {
    return Math.exp(this.uniform(Math.log(least), Math.log(most)));
  }

  shuffled(items) {
    const keyed = items.map((item) => [this.uniform(), item]);
    return keyed.sort((a, b) => a[0] - b[0]).map(([, item]) => item);
  }
}
