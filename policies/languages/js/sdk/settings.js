// Readers for settings, with errors that name the key. One that is given no default makes its setting required.

/**
 * @template T
 * @typedef {{read: (value: unknown, path: string) => T}} Reader
 */

/** @typedef {Record<string, Reader<unknown>>} Fields */

/**
 * @template {Fields} F
 * @typedef {{[Key in keyof F]: ReturnType<F[Key]["read"]>}} Values
 */

/** The settings are refused, with this message. */
export class SettingsError extends Error {
  name = "SettingsError";
}

/** @type {Record<string, number>} */
const SECONDS = { ms: 0.001, s: 1, m: 60, h: 3600, d: 86400 };
const DURATION_PART = /(\d{1,8})(ms|s|m|h|d) ?/g;

/**
 * @template T
 * @param {string} expected
 * @param {(value: any) => boolean} accepts
 * @param {T} [fallback]
 * @returns {Reader<T>}
 */
function reader(expected, accepts, fallback) {
  return {
    read(given, path) {
      const value = given ?? fallback;
      if (value === undefined) {
        throw new SettingsError(`${path}: this setting is required`);
      }
      if (!accepts(value)) {
        throw new SettingsError(`${path || "settings"}: expected ${expected}, found ${JSON.stringify(value)}`);
      }
      return /** @type {T} */ (value);
    },
  };
}

/** @param {string} [fallback] */
export const text = (fallback) => reader("text", (value) => typeof value === "string", fallback);

/** @param {number} [fallback] */
export const integer = (fallback) => reader("a whole number", Number.isSafeInteger, fallback);

/** @param {number} [fallback] */
export const number = (fallback) => reader("a number", Number.isFinite, fallback);

/** @param {boolean} [fallback] */
export const boolean = (fallback) => reader("true or false", (value) => typeof value === "boolean", fallback);

/**
 * @template {string} T
 * @param {T[]} words
 * @param {T} [fallback]
 */
export const oneOf = (words, fallback) =>
  reader(`one of ${words.join(", ")}`, (word) => words.includes(word), fallback);

/**
 * Reads text such as "1h30m", and gives seconds.
 * @param {string} [fallback]
 * @returns {Reader<number>}
 */
export function duration(fallback) {
  /** @param {unknown} value */
  const isDuration = (value) => typeof value === "string" && value !== "" && value.replace(DURATION_PART, "") === "";
  const written = reader("a duration such as 90s, 5m or 1h30m", isDuration, fallback);
  return {
    read(value, path) {
      const parts = [...written.read(value, path).matchAll(DURATION_PART)];
      return parts.reduce((seconds, [, count, unit]) => seconds + Number(count) * SECONDS[unit], 0);
    },
  };
}

/**
 * @template T
 * @param {Reader<T>} inner
 * @returns {Reader<T | undefined>}
 */
export const optional = (inner) => ({
  read: (value, path) => (value === undefined || value === null ? undefined : inner.read(value, path)),
});

/**
 * It is empty by default.
 * @template T
 * @param {Reader<T>} inner
 * @returns {Reader<T[]>}
 */
export function list(inner) {
  const items = reader("a list", Array.isArray, []);
  return { read: (value, path) => items.read(value, path).map((item, index) => inner.read(item, `${path}[${index}]`)) };
}

/** @type {Reader<Record<string, unknown>>} */
const mapping = reader("a mapping", (value) => typeof value === "object" && !Array.isArray(value), {});

/**
 * A mapping with any keys. It is empty by default.
 * @template T
 * @param {Reader<T>} inner
 * @returns {Reader<Record<string, T>>}
 */
export const map = (inner) => ({
  read(value, path) {
    const entries = Object.entries(mapping.read(value, path));
    return Object.fromEntries(entries.map(([key, item]) => [key, inner.read(item, `${path}.${key}`)]));
  },
});

/**
 * A mapping with these keys and no others.
 * @template {Fields} F
 * @param {F} fields
 * @returns {Reader<Values<F>>}
 */
export const object = (fields) => ({
  read(value, path) {
    const given = mapping.read(value, path);
    const prefix = path ? `${path}.` : "";
    const keys = Object.keys(fields ?? {});
    const unknown = Object.keys(given).find((key) => !keys.includes(key));
    if (unknown !== undefined) {
      const known = keys.length > 0 ? `the settings are ${keys.join(", ")}` : "there are none";
      throw new SettingsError(`${prefix}${unknown}: unknown setting; ${known}`);
    }
    const values = keys.map((key) => [key, fields[key].read(given[key], prefix + key)]);
    return /** @type {Values<F>} */ (Object.fromEntries(values));
  },
});
