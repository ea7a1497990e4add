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

-- A `%%bash` cell is shown as the commands that one would type.
function CodeBlock(block)
  local commands = block.text:match("^%%%%bash%s*\n(.*)")
  if commands then
    return pandoc.CodeBlock(commands, { class = "sh cell-code" })
  end
end

-- A link is relative to its notebook, so that it works in JupyterLab. README.md is a folder up.
function Link(link)
  if quarto.doc.is_format("gfm") and not link.target:match("^%a+:") and not link.target:match("^#") then
    link.target = link.target:match("^%.%./(.*)") or "nbs/" .. link.target
    return link
  end
end

-- GitHub reads only a figure's ordinary alt text.
function Image(image)
  if quarto.doc.is_format("gfm") and image.attributes["fig-alt"] then
    return pandoc.Image(image.attributes["fig-alt"], image.src)
  end
end

-- Punctuation stays on the line of the formula before it.
function Inlines(inlines)
  for i = #inlines - 1, 1, -1 do
    local formula, after = inlines[i], inlines[i + 1]
    if formula.t == "Math" and formula.mathtype == "InlineMath" and after.t == "Str" then
      inlines[i] = pandoc.Span({ formula, inlines:remove(i + 1) }, { class = "unbroken" })
    end
  end
  return quarto.doc.is_format("html:js") and inlines or nil
end
