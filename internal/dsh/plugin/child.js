// The one long-lived paddock behind the plugin. It starts again at the first call after it has died.
import { spawn } from 'node:child_process'
import { parse } from 'node:path'

/** @import { Call, Exchange, Reply, Request, ToolText } from './dsh.d.ts' */

const protocol = 1
const helloMs = 30_000
// dsh gives all its plugins five seconds to end.
const closeMs = 4000
const lastWordsKept = 2000

/** One run of "paddock dsh serve". */
class Child {
  alive = true
  #process
  #closed
  #nextId = 0
  #lastWords = ''
  /** @type {Map<number, (reply: Reply) => void>} */
  #listeners = new Map()

  /**
   * @param {string} program
   * @param {NodeJS.ProcessEnv} env
   */
  constructor(program, env) {
    // It runs outside every workspace, since commands can plant files in those.
    const child = (this.#process = spawn(program, ['dsh', 'serve'], { env, cwd: parse(program).root, windowsHide: true }))
    let cause = ''
    child.on('error', error => {
      this.alive = false
      cause = `cannot run ${program} (${error.message}): if paddock has moved, run "paddock dsh install" again`
    })
    child.on('exit', (code, signal) => {
      this.alive = false
      cause ||= `paddock ended (${signal ?? `status ${code}`}), and its commands with it. The next call starts it again.`
      // Something else may hold its pipes.
      setTimeout(() => child.stdio.forEach(stream => stream?.destroy()), 1000).unref()
    })
    child.stdin.on('error', () => {}) // its end is told below
    child.stderr.setEncoding('utf8').on('data', (/** @type {string} */ text) => {
      process.stderr.write(text)
      this.#lastWords = (this.#lastWords + text).slice(-lastWordsKept)
    })
    // Every call waits for this, and needs none of what node:readline adds.
    let begun = ''
    child.stdout.setEncoding('utf8').on('data', (/** @type {string} */ text) => {
      const lines = text.split('\n')
      lines[0] = begun + lines[0]
      begun = lines.pop() ?? ''
      for (const line of lines) this.#receive(line)
    })
    this.#closed = new Promise(resolve => child.on('close', resolve)).then(status => {
      const refused = status === 125 && this.#lastWords.trim()
      for (const [id, listen] of this.#listeners) listen({ id, error: refused || cause, last: true })
      return this.#listeners.clear()
    })
  }

  /** @param {string} line */
  #receive(line) {
    /** @type {Reply} */
    let reply
    try {
      reply = JSON.parse(line)
    } catch {
      return this.kill()
    }
    const listen = this.#listeners.get(reply.id)
    if (reply.last) this.#listeners.delete(reply.id)
    return listen?.(reply)
  }

  /**
   * Sends a request. listen hears its replies, of which one is always the last.
   * @param {Request} request
   * @param {(reply: Reply) => void} listen
   * @returns {Exchange}
   */
  open(request, listen) {
    const id = this.#nextId++
    const send = (/** @type {Request} */ message) => void this.#process.stdin.write(`${JSON.stringify({ id, ...message })}\n`)
    this.#listeners.set(id, listen)
    send(request)
    return { answer: answer => send({ answer }), cancel: () => send({ cancel: true }) }
  }

  kill() {
    this.alive = false
    this.#process.kill('SIGKILL')
  }

  async close() {
    this.#process.stdin.end()
    const deadline = setTimeout(() => this.kill(), closeMs)
    await this.#closed
    clearTimeout(deadline)
  }
}

export class Paddock {
  #start
  #closed = false
  #running

  /**
   * @param {string} program
   * @param {NodeJS.ProcessEnv} env
   * @param {unknown} settings
   */
  constructor(program, env, settings) {
    this.#start = () => {
      const child = new Child(program, env)
      const deadline = setTimeout(() => child.kill(), helloMs)
      /** @type {Promise<Reply>} */
      const greeting = new Promise(resolve => child.open({ hello: { protocol, settings } }, resolve)).finally(() => clearTimeout(deadline))
      return { child, greeting }
    }
    this.#running = this.#start()
  }

  /** @returns {Promise<ToolText[]>} It fails if paddock refuses the settings. */
  async tools() {
    const { tools, error } = await this.#running.greeting
    if (error) throw new Error(error)
    return tools ?? []
  }

  /**
   * @param {Call} call
   * @param {(reply: Reply) => void} listen
   */
  call(call, listen) {
    if (this.#closed) throw new Error('the paddock plugin has been unloaded')
    if (!this.#running.child.alive) this.#running = this.#start()
    return this.#running.child.open({ call }, listen)
  }

  close() {
    this.#closed = true
    return this.#running.child.close()
  }
}
