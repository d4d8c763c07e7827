import { setTimeout as sleep } from 'node:timers/promises'

/** Retries `check` until it passes. */
export async function waitUntil(check, ms = 15_000) {
  for (const deadline = Date.now() + ms; ; await sleep(50)) {
    try {
      return await check()
    } catch (error) {
      if (Date.now() > deadline) throw error
    }
  }
}
