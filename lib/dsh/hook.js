/** Marks the getters of every copy of this plugin, so that two copies don't keep reinstalling their hooks. */
const HOOK_MARKER = Symbol.for('dsh-fakeip-guard.hook')

/** @typedef {(...args: any[]) => any} Method */
/** @typedef {{ reinstall(): void, remove(): void }} Hook */

/**
 * Keeps `wrap(method)` outermost on `object[name]`. A function that is assigned later is wrapped too, so another plugin
 * can add a wrapper or restore the original without removing ours. After `remove`, our wrappers only forward calls.
 * @param {any} object
 * @param {string} name
 * @param {(next: Method, wasAssigned: boolean) => Method} wrap
 * @returns {Hook} `reinstall` is for a property that was deleted or redefined
 */
export function hookMethod(object, name, wrap) {
  /** @type {WeakMap<Method, Method>} Maps each of our wrappers to the function that it wraps. */
  const wrappedMethods = new WeakMap()
  /** @type {PropertyDescriptor | undefined} */
  let originalDescriptor
  /** @type {Method} */
  let initial
  /** @type {Method} */
  let current
  let isActive = true
  const get = Object.assign(() => current, { [HOOK_MARKER]: true })
  const getDescriptor = () => Object.getOwnPropertyDescriptor(object, name)

  /**
   * @param {Method} method
   * @param {boolean} wasAssigned
   */
  function createWrapper(method, wasAssigned) {
    if (wrappedMethods.has(method) || typeof method !== 'function') return method
    const intercept = wrap((...args) => method.apply(object, args), wasAssigned)
    // A proxy keeps the function's name, length and symbols, such as the one that `util.promisify` reads.
    const wrapper = new Proxy(method, {
      apply: (_, self, args) => (isActive ? intercept(...args) : method.apply(self, args)),
    })
    wrappedMethods.set(wrapper, method)
    return wrapper
  }

  function install() {
    originalDescriptor = getDescriptor()
    initial = createWrapper(object[name], false)
    current = initial
    const set = (/** @type {Method} */ method) => {
      current = createWrapper(method, true)
    }
    if (!Reflect.defineProperty(object, name, { get, set, configurable: true, enumerable: true })) {
      throw new Error(`${name} can't be replaced`)
    }
  }

  install()
  return {
    reinstall() {
      if (isActive && !Object.hasOwn(getDescriptor()?.get ?? {}, HOOK_MARKER)) install()
    },
    remove() {
      isActive = false
      if (getDescriptor()?.get !== get) return
      const assigned = { value: wrappedMethods.get(current), writable: true, configurable: true, enumerable: true }
      const restored = current === initial ? originalDescriptor : assigned
      if (restored) Reflect.defineProperty(object, name, restored)
      else Reflect.deleteProperty(object, name)
    },
  }
}
