import { execFile } from 'node:child_process'

/** Runs a program without blocking the testbed's servers, which run in this process. */
export const runCommand = (file, args, options) =>
  new Promise(resolve => {
    execFile(file, args, { timeout: 120_000, ...options }, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    ).stdin.end()
  })
