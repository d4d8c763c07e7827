import { fileURLToPath } from 'node:url'
import { Dsh } from '../test/testbed/dsh.js'
import { createHome } from '../test/testbed/install.js'

const insertPlugin = id => ({ insert: [{ id, name: fileURLToPath(new URL(`${id}.js`, import.meta.url)) }] })

const OPTIONS = {
  'No guard': { spec: null, patch: [insertPlugin('plain-undici')] },
  hostname: { config: { mode: 'hostname' } },
  Default: {},
  'Plain verifier': { spec: null, patch: [insertPlugin('plain-verifier')] },
}

export const CONTENDERS = Object.keys(OPTIONS)
export const [NO_GUARD, HOSTNAME, DEFAULT, VERIFIER] = CONTENDERS
const homes = new Map()

export function startContender(name, { env, launcher } = {}) {
  if (!homes.has(name)) homes.set(name, createHome(OPTIONS[name]))
  return Dsh.start({ ...OPTIONS[name], install: homes.get(name), env, launcher })
}

/** Calls `use` with a running DSH for each contender, by name. */
export async function runContenders(options, use) {
  const hosts = {}
  for (const name of CONTENDERS) hosts[name] = await startContender(name, options)
  return use(hosts).finally(() => Promise.all(Object.values(hosts).map(dsh => dsh.stop())))
}
