-- Quarto loads jQuery and RequireJS from the network on any page with an HTML output, in case it is
-- a widget. Ours are plain tables and text, so those scripts are removed.
function Meta(meta)
  meta["header-includes"] = (meta["header-includes"] or pandoc.List()):map(function(include)
    return include:walk({
      RawBlock = function(raw)
        if raw.text:find("requirejs", 1, true) then
          return {}
        end
      end,
    })
  end)
  return meta
end
