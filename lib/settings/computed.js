// `!!js` values, which only DSH can evaluate.

/** The key under which the parser stores the source of an expression. */
const EXPRESSION = '__jsExpr'

/**
 * Returns the value of each expression in `source`.
 * @param {any} source a config as DSH parsed it
 * @param {any} evaluated the same config after DSH evaluated it
 * @returns {[expression: string, value: unknown][]}
 */
export function listComputedValues(source, evaluated) {
  if (typeof source !== 'object' || source === null) return []
  if (EXPRESSION in source) return [[source[EXPRESSION], evaluated]]
  return Object.keys(source).flatMap(key => listComputedValues(source[key], evaluated?.[key]))
}

/**
 * @param {unknown} config
 * @param {(expression: string, unevaluated: object) => unknown} getValue
 */
export function replaceComputedValues(config, getValue) {
  /** @type {(key: string, value: any) => unknown} */
  const replace = (_, value) => (value?.[EXPRESSION] === undefined ? value : getValue(value[EXPRESSION], value))
  return JSON.parse(JSON.stringify(config ?? {}), replace)
}
