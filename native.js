import { getAddon } from './lib/addon.js'
import { guardProvider } from './lib/dsh/provider.js'
import { readChangedRoots } from './lib/roots.js'
import { recoverAddresses } from './lib/transport/decide.js'
import { createProxyFinder } from './lib/transport/proxy.js'

const addon = getAddon()

addon.bind({
  wrapProvider: guardProvider,
  recover: recoverAddresses,
  readChangedRoots,
  findProxy: url => createProxyFinder(process.env)(url),
})

export const { classify, recover, wrapProvider, validateConfig, Guard } = addon
