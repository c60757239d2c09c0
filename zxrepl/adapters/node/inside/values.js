// Describes values as `console.log` would, at a bounded cost, and without running getters, traps or `inspect` hooks.
// This is one expression, evaluated once in each JavaScript context. values.py calls the methods of its result.
(() => {
  // The inspector lends `require` for this one evaluation; but not if it first did so before Node had started up.
  const load = typeof require === 'function' ? require : globalThis.process.getBuiltinModule;
  const [{ Buffer }, { builtinModules }, process, { URL }] = ['buffer', 'module', 'process', 'url'].map(load);
  const { inspect, types } = load('util');
  const { getOwnPropertyDescriptor, getPrototypeOf, ownKeys } = Reflect;
  const isEnumerable = Object.prototype.propertyIsEnumerable;

  const DEEPEST = 3;
  const FEW = 1000;
  const ONE_LINE = { breakLength: Infinity, compact: Infinity, customInspect: false, depth: 1, maxArrayLength: 20 };
  const LEFT_TO_NODE = [
    'isProxy', 'isPromise', 'isDate', 'isRegExp', 'isBoxedPrimitive', 'isAnyArrayBuffer', 'isDataView', 'isWeakMap',
    'isWeakSet', 'isMapIterator', 'isSetIterator', 'isGeneratorObject', 'isModuleNamespaceObject', 'isExternal',
  ].map((name) => types[name]);
  // What `inspect` adds to a promise: the stack of its error, and the ids that async stacks need.
  const CLUTTER = /\n +at .*?(?=\n|,| [{}])|,\s+\[?Symbol\((?:trigger_)?async_id_symbol\)\]?: \d+/g;
  const getter = (prototype, name) => getOwnPropertyDescriptor(prototype, name).get;
  const mapSize = getter(Map.prototype, 'size');
  const setSize = getter(Set.prototype, 'size');
  const typedLength = getter(getPrototypeOf(Uint8Array.prototype), 'length');

  // Stands where there is no value to show.
  class Remark {
    constructor(text) {
      this.text = text;
    }
  }

  const isObject = (value) => Object(value) === value;
  const isRemark = (value) => isObject(value) && !types.isProxy(value) && getPrototypeOf(value) === Remark.prototype;

  function stored(object, key) {
    try {
      const found = getOwnPropertyDescriptor(object, key);
      if (!found) return new Remark('<empty>');
      if ('value' in found) return found.value;
      return new Remark(`[${[found.get && 'Getter', found.set && 'Setter'].filter(Boolean).join('/')}]`);
    } catch {
      return new Remark('<uninitialized>');
    }
  }

  function inherited(object, key) {
    for (let owner = object; owner && !types.isProxy(owner); owner = getPrototypeOf(owner)) {
      const found = getOwnPropertyDescriptor(owner, key);
      if (found) return found.value;
    }
    return undefined;
  }

  function typeName(value) {
    if (!isObject(value) || typeof value === 'function') return value === null ? 'null' : typeof value;
    if (types.isProxy(value)) return 'Proxy';
    const name = inherited(inherited(getPrototypeOf(value), 'constructor'), 'name');
    return typeof name === 'string' && name ? name : 'Object';
  }

  function itemCount(value) {
    if (!isObject(value) || types.isProxy(value)) return undefined;
    if (Array.isArray(value)) return value.length;
    if (types.isTypedArray(value)) return typedLength.call(value);
    if (types.isMap(value)) return mapSize.call(value);
    return types.isSet(value) ? setSize.call(value) : undefined;
  }

  function* items(value, start) {
    if (types.isMap(value) || types.isSet(value)) {
      let index = 0;
      for (const [key, item] of (types.isMap(value) ? Map : Set).prototype.entries.call(value)) {
        if (index++ >= start) yield [types.isMap(value) ? key : index - 1, item];
      }
    } else {
      for (let index = start; index < itemCount(value); index++) yield [index, stored(value, index)];
    }
  }

  // Listing the keys of a long array would list every index.
  function propertyKeys(value) {
    const isIndexed = itemCount(value) !== undefined && !types.isMap(value) && !types.isSet(value);
    if (types.isProxy(value) || (isIndexed && itemCount(value) > FEW)) return [];
    const keys = ownKeys(value);
    return isIndexed ? keys.filter((key) => typeof key === 'symbol' || !/^(\d+|length)$/.test(key)) : keys;
  }

  function keyText(key) {
    if (typeof key === 'symbol') return `[${key.toString()}]`;
    return /^[\p{ID_Start}$_][\p{ID_Continue}$]*$/u.test(key) ? key : inspect(key);
  }

  function spell(root, room) {
    const enclosing = new Set();
    let text = '';

    function write(value) {
      if (typeof value === 'string') {
        text += inspect(value.slice(0, room + 1), { ...ONE_LINE, maxStringLength: null });
      } else if (isRemark(value)) {
        text += value.text;
      } else if (!isObject(value) || typeof value === 'function' || LEFT_TO_NODE.some((is) => is(value))) {
        const depth = typeof value === 'function' ? -1 : 1;
        const shown = inspect(value, { ...ONE_LINE, maxStringLength: room, depth });
        text += types.isProxy(value) && !shown.startsWith('Proxy') ? 'Proxy ' : '';
        text += shown.replace(CLUTTER, '').replace(/\n */g, ' ');
      } else if (getPrototypeOf(value) === Buffer.prototype) {
        text += inspect(value);
      } else if (getPrototypeOf(value) === URL.prototype) {
        text += `URL ${value.href}`;
      } else if (enclosing.has(value) || enclosing.size > DEEPEST) {
        text += enclosing.has(value) ? '[Circular]' : `[${typeName(value)}]`;
      } else {
        enclosing.add(value);
        writeContainer(value);
        enclosing.delete(value);
      }
    }

    function writeContainer(value) {
      const [name, count, isError] = [typeName(value), itemCount(value), types.isNativeError(value)];
      const [open, close] = count === undefined || types.isMap(value) || types.isSet(value) ? '{}' : '[]';
      const keys = propertyKeys(value).filter((key) => typeof key === 'string' && isEnumerable.call(value, key));
      if (isError) {
        const message = inherited(value, 'message');
        text += `[${name}${typeof message === 'string' && message ? `: ${message}` : ''}]${keys.length ? ' ' : ''}`;
        if (!keys.length) return;
      } else if (name !== 'Object' && name !== 'Array') {
        text += count === undefined ? `${name} ` : `${name}(${count}) `;
      }
      let separator = ' ';
      text += open;
      for (const [label, item] of entries(value, keys)) {
        if (text.length > room) return;
        text += separator + label;
        separator = ', ';
        write(item);
      }
      text += separator === ' ' ? close : ` ${close}`;
    }

    function* entries(value, keys) {
      for (const [key, item] of items(value, 0)) yield [types.isMap(value) ? `${spell(key, 200)} => ` : '', item];
      for (const key of keys) yield [`${keyText(key)}: `, stored(value, key)];
    }

    try {
      write(root);
    } catch {
      text += '<unreadable>';
    }
    return text;
  }

  const variableNames = (scope) => ownKeys(scope).filter((key) => keyText(key) === key);

  const loadedBuiltins = () =>
    builtinModules.filter((name) => process.moduleLoadList.includes(`NativeModule ${name}`)).map((name) => load(name));

  // At a module's top level: its functions, its imports of whole modules, and what Node passes to a CommonJS file.
  function withoutBoilerplate(variables) {
    const builtins = new Set(loadedBuiltins());
    const isData = (value) =>
      typeof value !== 'function' && !builtins.has(value) && !types.isModuleNamespaceObject(value);
    return variables.filter(([name, value]) => isData(value) && !/^(exports|module|__filename|__dirname)$/.test(name));
  }

  // The values of the present stop that may be asked about again.
  let held = [];
  let heldAt = 0;

  function describe(name, value, room) {
    const text = spell(value, room);
    const opens = isObject(value) && !isRemark(value);
    const isCut = text.length > room;
    return {
      name,
      text: text.slice(0, room).replace(/[\ud800-\udbff]$/, ''),
      type: isRemark(value) ? undefined : typeName(value),
      items: itemCount(value),
      opens,
      isCut,
      index: opens || isCut ? held.push(value) - 1 : undefined,
    };
  }

  return {
    at(stop) {
      if (stop !== heldAt) [held, heldAt] = [[], stop];
      return this;
    },

    describe,

    text: (index, room) => spell(held[index], room).slice(0, room),

    // Only the inspector sees private fields and internal slots, but it lists every other property with them.
    secretive(index) {
      const value = held[index];
      const isPlain = ['Object', 'Array', 'Map', 'Set'].includes(typeName(value)) || types.isTypedArray(value);
      return isPlain || propertyKeys(value).length > FEW ? undefined : value;
    },

    children(index, start, count, room, secretNames, ...secrets) {
      const value = held[index];
      const [size, keys] = [itemCount(value) ?? 0, propertyKeys(value)];
      const page = [];
      for (const [key, item] of items(value, start)) {
        if (page.length === count) break;
        page.push(describe(spell(key, 120).slice(0, 120), item, room));
      }
      const total = size + keys.length + secrets.length;
      for (let at = start + page.length - size; page.length < count && at < total - size; at++) {
        const key = keys[at];
        const name = key === undefined ? secretNames[at - keys.length] : typeof key === 'symbol' ? keyText(key) : key;
        page.push(describe(name, key === undefined ? secrets[at - keys.length] : stored(value, key), room));
      }
      return { page, total };
    },

    // An expression that gives the present value of each variable in these scopes, for `refresh`.
    reader(...scopes) {
      const readers = scopes.flatMap(variableNames).map((name) => `['${name}', () => ${name}]`);
      return `[${readers}].flatMap(([name, read]) => { try { return [[name, read()]] } catch { return [] } })`;
    },

    refresh(fresh, ...scopes) {
      for (const [name, value] of fresh) {
        Reflect.set(scopes.find((scope) => getOwnPropertyDescriptor(scope, name)), name, value);
      }
    },

    // `values` are first those of `extraNames`, and then the scopes.
    variables(isTopLevel, start, count, room, extraNames, ...values) {
      const extras = extraNames.map((name, at) => [name, values[at]]);
      const scopes = values.slice(extras.length);
      const declared = scopes.flatMap((scope) => variableNames(scope).map((name) => [name, stored(scope, name)]));
      const all = [
        ...(isTopLevel ? withoutBoilerplate(declared) : declared),
        ...extras.filter(([name, value]) => name !== 'this' || value !== globalThis),
      ];
      const page = all.slice(start, start + count).map(([name, value]) => describe(name, value, room));
      return { page, total: all.length };
    },
  };
})();
