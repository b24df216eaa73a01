// A patch can have tens of millions of lines. Keeping each as a separate string would take too much memory, so lines
// are read one at a time and stored joined in batches.

const batch = 4096

const charactersBetweenChecks = 16_384

export class LineCursor {
  private position = 0
  private nextCheck = charactersBetweenChecks

  constructor(
    private readonly text: string,
    private readonly checkDeadline: () => void
  ) {}

  get isAtEnd(): boolean {
    return this.position >= this.text.length
  }

  peek(): string {
    const end = this.text.indexOf("\n", this.position)
    return this.text.slice(this.position, end < 0 ? undefined : end)
  }

  next(): string {
    if (this.position >= this.nextCheck) {
      this.checkDeadline()
      this.nextCheck = this.position + charactersBetweenChecks
    }
    const line = this.peek()
    this.position += line.length + 1
    return line
  }
}

/** The lines that a patch adds to one file, or removes from it. */
export class ChangedLines {
  private readonly joined: Array<string> = []
  private recent: Array<string> = []
  private places = new Uint32Array(8)
  private count = 0

  add(line: string, place: number): void {
    if (this.recent.length === batch) {
      this.joined.push(this.recent.join("\n"))
      this.recent = []
    }
    this.recent.push(line)
    if (this.count === this.places.length) {
      const full = this.places
      this.places = new Uint32Array(full.length * 2)
      this.places.set(full)
    }
    this.places[this.count++] = place
  }

  text(): string {
    return this.joined.concat(this.recent).join("\n")
  }

  /** Returns each line's number in the new file. */
  numbers(): ArrayLike<number> {
    return this.places.subarray(0, this.count)
  }
}

export const withoutCr = (line: string): string => (line.endsWith("\r") ? line.slice(0, -1) : line)
