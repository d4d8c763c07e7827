import dns from 'node:dns'
import { syncBuiltinESMExports } from 'node:module'
import { recoverAddresses } from '../transport/decide.js'
import { hookMethod } from './hook.js'

/** @import { LookupAddress, LookupOptions } from 'node:dns' */
/** @import { Guard } from '../../types/addon.js' */
/** @import { Method } from './hook.js' */

/**
 * Makes `dns.lookup` and `dns.promises.lookup` return real addresses in place of fake ones. Node's own function always runs
 * first, with the caller's arguments, so its checks and errors are unchanged.
 * @param {Guard} guard
 * @returns {() => void} removes the hooks
 */
export function hookProcessLookup(guard) {
  /**
   * Returns a promise of the real addresses, or nothing if the system's answer is to be used.
   * @param {string} hostname
   * @param {LookupOptions | number | undefined} options
   * @param {LookupAddress[]} answer
   */
  function findReplacement(hostname, options, answer) {
    try {
      const lookupOptions = typeof options === 'number' ? { family: options } : { ...options }
      const addresses = answer.map(({ address }) => address)
      const evaluation = guard.beginRecovery(hostname, addresses)
      if (!evaluation) return undefined
      return recoverAddresses(evaluation, hostname)
        .then(real => selectAddresses(real, lookupOptions, answer))
        .catch(() => answer)
    } catch {
      // The hostname is missing, or the plugin unloaded during the lookup.
      return undefined
    }
  }

  /** @type {(next: Method) => Method} */
  const wrapCallbackLookup =
    next =>
    (hostname, ...rest) => {
      const options = typeof rest[0] === 'function' ? [] : [rest[0]]
      const callback = rest[options.length]
      if (typeof callback !== 'function') return next(hostname, ...rest)
      return next(hostname, ...options, (/** @type {any[]} */ ...results) => {
        const [error, found, family] = results
        const returnsAll = Array.isArray(found)
        const replacing = error
          ? undefined
          : findReplacement(hostname, options[0], returnsAll ? found : [{ address: found, family }])
        if (!replacing) return callback(...results)
        return replacing.then(list => {
          const replaced = returnsAll ? [list] : [list[0].address, list[0].family]
          // Outside the promise, so that a callback that throws does so as it would under Node.
          process.nextTick(callback, null, ...replaced)
        })
      })
    }

  /** @type {(next: Method) => Method} */
  const wrapPromiseLookup = next => (hostname, options) => {
    // Not async, because Node throws synchronously for an invalid argument.
    return next(hostname, options).then(async (/** @type {LookupAddress | LookupAddress[]} */ found) => {
      const list = await findReplacement(hostname, options, [found].flat())
      if (!list) return found
      return Array.isArray(found) ? list : list[0]
    })
  }

  const hooks = [hookMethod(dns, 'lookup', wrapCallbackLookup), hookMethod(dns.promises, 'lookup', wrapPromiseLookup)]
  syncBuiltinESMExports()
  return () => {
    for (const { remove } of hooks) remove()
    syncBuiltinESMExports()
  }
}

/**
 * Filters and orders real addresses as `getaddrinfo` would have. If none is left, it returns the system's answer.
 * @param {LookupAddress[]} real IPv4 first
 * @param {LookupOptions} options
 * @param {LookupAddress[]} answer
 */
function selectAddresses(real, options, answer) {
  const hints = options.hints ?? 0
  const family = options.family === 'IPv4' ? 4 : options.family === 'IPv6' ? 6 : options.family
  let list = real.filter(entry => !family || entry.family === family)
  if (family === 6 && hints & dns.V4MAPPED && (list.length === 0 || hints & dns.ALL)) {
    list.unshift(
      ...real.filter(entry => entry.family === 4).map(({ address }) => ({ address: `::ffff:${address}`, family: 6 })),
    )
  }
  // The system's answer shows which families this machine can use.
  if (hints & dns.ADDRCONFIG) list = list.filter(entry => answer.some(given => given.family === entry.family))
  const order = options.order ?? (options.verbatim === undefined ? dns.getDefaultResultOrder() : 'ipv4first')
  if (order === 'ipv6first') list.sort((a, b) => b.family - a.family)
  return list.length > 0 ? list : answer
}
